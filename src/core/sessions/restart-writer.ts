import { join } from 'node:path'
import type { Installation } from '../installation'
import { isLive, mapByHost, pidOf, type Session } from '../model/session'
import { endsWithExit, exitMark, withLog } from '../output/log'
import { logDir, startLogCommands, writerArguments } from '../output/log-writer'
import { readProcesses } from '../processes/process-table'
import { poll } from '../scheduling/poll'
import { cacheKind } from '../storage/caches'
import { logUnlessAway } from '../tmux/errors'
import type { TmuxServer } from '../tmux/server'
import { installRuntime } from './launch'

/** Until a new writer has started, its folder can still name the one from before a reboot. */
const START_MS = 500
const RECHECK_MS = 1000

/** When `watchWriter` last looked at each session's writer. */
const lastChecks = cacheKind<number>(1000)

/**
 * A writer keeps its pid in a file, which it removes when it leaves by itself. tmux cannot be asked, because it
 * notices that a pipe is broken only once it has lost output to it.
 */
async function haveKilledWriters({ host }: TmuxServer, sessions: Session[]): Promise<boolean[]> {
  const files = await host.readFiles(sessions.map(({ dir }) => join(logDir(dir), 'writer')))
  const logged = sessions.flatMap((session, at) =>
    Number(files[at]) > 0 ? { session, pid: Number(files[at]) } : [],
  )
  const table = await readProcesses(
    host,
    logged.flatMap(({ session, pid }) =>
      isLive(session) ? [pid, session.pane.pid, pidOf(session) ?? pid] : pid,
    ),
  )
  const killed = logged.filter(({ session, pid }) => {
    if (!isLive(session)) return !table.has(pid)
    // While a session wakes, its record names the command from before, and its log has not begun.
    if (table.get(pidOf(session) ?? 0)?.parent !== session.pane.pid) return false
    // The writer and the pane are both children of tmux, which tells a writer from a stranger with its pid.
    const pane = table.get(session.pane.pid)
    return pane !== undefined && table.get(pid)?.parent !== pane.parent
  })
  const found = new Set(killed.map(({ session }) => session))
  return sessions.map((session) => found.has(session))
}

async function restart(installation: Installation, session: Session): Promise<void> {
  const { id, server, dir, ended } = session
  const settings = installation.settings()
  const hasWriter = (): Promise<boolean | null> =>
    poll(async () => !(await haveKilledWriters(server, [session]))[0], START_MS)
  if (ended && (await withLog(session, endsWithExit)))
    return server.host.remove([join(logDir(dir), 'writer')])
  if (await hasWriter()) return
  const runtime = await installRuntime(server, settings.customAgents)
  // This tells the next writer to mark the gap.
  await server.host.writeFile(join(logDir(dir), 'killed'), '')
  if (ended) {
    const argv = ['/bin/sh', join(runtime, 'log-writer.sh'), logDir(dir), ...writerArguments]
    await server.host.run(argv, { input: exitMark(ended.exitCode) })
  } else {
    await server.run(startLogCommands(id, runtime, settings))
    await hasWriter()
  }
}

/**
 * Starts a new log writer for each session whose own was killed, and marks the gap; a session that has finished
 * since gets only the mark. Never rejects: the next call tries again.
 */
export async function restartKilledWriters(installation: Installation, sessions: Session[]): Promise<void> {
  // A session with no exit code is asleep or was ended so, and a reboot may have taken its writer with it.
  const candidates = sessions.filter(
    (session) => isLive(session) || typeof session.ended?.exitCode === 'number',
  )
  const warn = logUnlessAway(installation.log, 'A log writer could not be checked or started again')
  const isKilled = await mapByHost(candidates, haveKilledWriters).catch(warn)
  const killed = candidates.filter((_, at) => isKilled?.[at])
  if (killed.length === 0 || !installation.settings().outputLogEnabled) return
  await Promise.all(
    killed.map((session) =>
      installation.local.withLock(`${session.id}.log`, () => restart(installation, session)).catch(warn),
    ),
  )
}

/** `restartKilledWriters` at most once a second, for callers that poll. */
export async function watchWriter(installation: Installation, session: Session): Promise<void> {
  const checkedAt = installation.caches.of(lastChecks)
  const key = `${session.id} ${isLive(session)}`
  if (performance.now() - (checkedAt.get(key) ?? -Infinity) < RECHECK_MS) return
  checkedAt.set(key, performance.now())
  await restartKilledWriters(installation, [session])
}
