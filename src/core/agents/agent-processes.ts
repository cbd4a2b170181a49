import type { Host } from '../hosts/host'
import { treesOf } from '../processes/ownership'
import { type ProcessInfo, readVariable } from '../processes/process-table'
import type { Agent } from './agent'

export interface AgentProcesses<P> {
  cli: P | undefined
  /** The rest of the CLI, and its MCP and language servers. */
  helpers: P[]
  /** Commands that it started and left running. */
  jobs: P[]
}

/** Sorts a session's programs. A CLI gives each command a process group of its own, and keeps helpers in its own. */
export async function sortProcesses<P extends ProcessInfo>(
  host: Host,
  { run, events, adapter }: Agent,
  programs: P[],
): Promise<AgentProcesses<P>> {
  const tree = treesOf(new Map(programs.map((entry) => [entry.pid, entry])))
  const pidsUnder = (roots: P[]): Set<number> => new Set(roots.flatMap(tree).map(({ pid }) => pid))
  const cli = programs.find(({ pid, parent }) => pid === events.pid && parent === run.launcherPid)
  if (!cli) return { cli, helpers: [], jobs: [] }

  const family = pidsUnder([cli])
  const inGroup = new Set(
    programs.filter(({ pid, group }) => family.has(pid) && group === cli.group).map(({ pid }) => pid),
  )
  const apart = programs.filter(({ pid, parent }) => inGroup.has(parent) && !inGroup.has(pid))
  const pids = apart.map(({ pid }) => pid)
  const names = adapter.commandVariable ? [adapter.commandVariable, 'TUNDRA_SESSION'] : []
  const marks = await Promise.all(names.map((name) => readVariable(host, pids, name)))
  const servers = pidsUnder(apart.filter((_, at) => names.length > 0 && marks.every((values) => !values[at])))

  // The shell's own background jobs do not depend on the CLI. An orphan may.
  const ofShell = pidsUnder(programs.filter(({ parent }) => parent === run.shellPid))
  const isHelper = ({ pid }: P): boolean => inGroup.has(pid) || servers.has(pid)
  return {
    cli,
    helpers: programs.filter((entry) => entry !== cli && isHelper(entry)),
    jobs: programs.filter((entry) => !isHelper(entry) && (family.has(entry.pid) || !ofShell.has(entry.pid))),
  }
}
