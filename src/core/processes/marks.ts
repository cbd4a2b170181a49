// Finds the session of a process that has left its session's tree and terminal, by what it has inherited.
import { join } from 'node:path'
import { markOfScope, sessionMark, sliceFolder } from '../hosts/containment'
import type { Host } from '../hosts/host'
import { mapInSlices } from '../scheduling/slices'
import { type ProcessInfo, variableIn } from './process-table'

/** A cgroup that holds the processes of one start of a session. */
export interface Scope {
  folder: string
  pids: number[]
}

/** The real user of a process, from /proc/PID/status. */
const userIn = (status: string | null | undefined): number => Number(/^Uid:\s+(\d+)/m.exec(status ?? '')?.[1])

/** The soft limit on file locks in /proc/PID/limits, where a session keeps its mark. */
export const markIn = (limits: string): string | undefined => /^Max file locks +(\d+) /m.exec(limits)?.[1]

/** Linux only. */
export const readOwnUser = async (host: Host): Promise<number> =>
  userIn((await host.readFiles(['/proc/self/status']))[0])

/** The scopes of each of these sessions that has any, by its id. */
export async function readScopes(host: Host, ids: string[]): Promise<Map<string, Scope[]>> {
  const scopes = new Map<string, Scope[]>()
  const { platform, dataDir } = await host.info()
  if (platform !== 'linux') return scopes
  const slice = sliceFolder(await readOwnUser(host))
  const [names = []] = await host.listFolders([slice])
  if (names.length === 0) return scopes
  const idOfMark = new Map(ids.map((id) => [sessionMark(dataDir, id), id]))
  const ours = names.flatMap((name) => {
    const id = idOfMark.get(markOfScope(name) ?? '')
    return id ? { id, folder: join(slice, name) } : []
  })
  const lists = await host.readFiles(ours.map(({ folder }) => join(folder, 'cgroup.procs')))
  for (const [at, { id, folder }] of ours.entries()) {
    const pids = (lists[at] ?? '').split('\n').filter(Boolean).map(Number)
    if (pids.length > 0) scopes.set(id, [...(scopes.get(id) ?? []), { folder, pids }])
  }
  return scopes
}

/** macOS gives the variables cut at each space, and the usual data dir there has one in its path. */
function dataDirIn(words: string[], platform: string): string | null {
  if (platform === 'linux') return variableIn(words, 'TUNDRA_HOME')
  return /.* TUNDRA_HOME=(.*?)(?= \w+=|$)/.exec(words.join(' '))?.[1] ?? null
}

/** Whether a process that names this data dir means ours, perhaps by another path. */
async function isOurDataDir(host: Host, named: string): Promise<boolean> {
  const { dataDir } = await host.info()
  if (named === dataDir || named === dataDir.replace(/\s+/g, ' ')) return true
  const test = ['/bin/sh', '-c', '[ "$1" -ef "$2" ]', 'tundra', named, dataDir]
  return (await host.run(test, { isBrief: true })).code === 0
}

/** Ids are unique only within a data dir. These two variables are all that the first release's sessions carry. */
async function findByVariables(
  host: Host,
  strangers: Map<ProcessInfo, string[]>,
  ids: Set<string>,
): Promise<Map<ProcessInfo, string>> {
  const { platform } = await host.info()
  const found = new Map<ProcessInfo, string>()
  const isOurs = new Map<string, boolean>()
  for (const [entry, environment] of strangers) {
    const id = variableIn(environment, 'TUNDRA_SESSION')
    const dataDir = id && ids.has(id) && dataDirIn(environment, platform)
    if (!dataDir) continue
    if (!isOurs.has(dataDir)) isOurs.set(dataDir, await isOurDataDir(host, dataDir))
    if (isOurs.get(dataDir)) found.set(entry, id)
  }
  return found
}

/** Linux only. A process can drop its variables, but it stays in its cgroup, and has no reason to change the mark. */
async function findByScopeOrMark(
  host: Host,
  strangers: ProcessInfo[],
  ids: string[],
): Promise<[ProcessInfo, string][]> {
  const { dataDir } = await host.info()
  const [scopes, limits] = await Promise.all([
    readScopes(host, ids),
    host.readFiles(strangers.map(({ pid }) => `/proc/${pid}/limits`)),
  ])
  const idOfPid = new Map(
    [...scopes].flatMap(([id, own]) => own.flatMap(({ pids }) => pids.map((pid) => [pid, id] as const))),
  )
  const idOfMark = new Map(await mapInSlices(ids, (id) => [sessionMark(dataDir, id), id] as const))
  const found = strangers.flatMap((entry, at): [ProcessInfo, string][] => {
    const id = idOfPid.get(entry.pid) ?? idOfMark.get(markIn(limits[at] ?? '') ?? '')
    return id ? [[entry, id]] : []
  })
  if (found.length === 0) return []
  // A service that was started with sudo is the machine's, and could not be ended in any case.
  const [own, ...statuses] = await host.readFiles(
    ['self', ...found.map(([{ pid }]) => pid)].map((pid) => `/proc/${pid}/status`),
  )
  return found.filter((_, at) => userIn(statuses[at]) === userIn(own))
}

/** The session among `ids` of each of the `strangers` that has one. They are given with their variables. */
export async function findMarkedOwners(
  host: Host,
  strangers: Map<ProcessInfo, string[]>,
  ids: string[],
): Promise<Map<ProcessInfo, string>> {
  const found = await findByVariables(host, strangers, new Set(ids))
  if ((await host.info()).platform !== 'linux') return found
  const rest = [...strangers.keys()].filter((entry) => !found.has(entry))
  for (const [entry, id] of await findByScopeOrMark(host, rest, ids)) {
    // An earlier release that was started in this session passes the mark on to sessions of its own.
    if ((variableIn(strangers.get(entry)!, 'TUNDRA_SESSION') || id) === id) found.set(entry, id)
  }
  return found
}
