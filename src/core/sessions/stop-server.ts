// Stops a server as Ctrl-C would, but so that nothing after it on its command line runs, and leaves a placeholder.
import { basename } from 'node:path'
import { namePorts, portsOf } from '../../shared/on-demand'
import { isShell } from '../activity/programs'
import { readShellStatuses } from '../activity/shell-integration'
import type { Host } from '../hosts/host'
import { untilLineEditor } from '../activity/terminal-state'
import type { Installation } from '../installation'
import { isLive, type LiveSession, type Locked } from '../model/session'
import {
  findServer,
  holdLine,
  listenersOf,
  pidsOf,
  readJob,
  type RunningServer,
} from '../on-demand/find-server'
import { AFTER_PLACEHOLDER, placeholderPid, preparePlaceholder } from '../on-demand/placeholder'
import type { HeldPorts } from '../on-demand/ports'
import { type Connection, connectionsTo, readSockets } from '../on-demand/sockets'
import { type ProcessInfo, readArguments, readProcesses } from '../processes/process-table'
import { survivors } from '../processes/terminate'
import { poll } from '../scheduling/poll'
import { sendText } from '../tmux/input'
import { holdFirstReleaseVariables } from './inheritance'
import { loadSession } from './load'
import { changeMark } from './record'
import { wake } from './sleep'

/** What a server is sent if it is still there, and how long it has after the signal before. */
const LATER_SIGNALS = [
  { afterMs: 2000, signal: 'SIGTERM' },
  { afterMs: 8000, signal: 'SIGKILL' },
] as const
/** How long a process may take to stop or to die, and a shell to reach its prompt. */
const PATIENCE_MS = 15_000
/** A process counts as ended while its last threads are still closing its sockets. */
const LAST_SOCKET_MS = 2000
/** How long init may take to reap a process whose parent ended first. Some only look every two seconds. */
const REAPING_MS = 3000
const [CTRL_C, CTRL_U] = ['\x03', '\x15']

/** Stops the shell first, which would otherwise see its job stop, and go on with the line. */
async function freeze({ session, shell, processes }: RunningServer): Promise<ProcessInfo[] | null> {
  const { host } = session.server
  if (shell) {
    await host.signal([shell.pid], 'SIGSTOP')
    await poll(
      async () => (await readProcesses(host, [shell.pid])).get(shell.pid)?.state === 'T',
      PATIENCE_MS,
    )
  }
  const job = await readJob(session)
  // The server may have ended by itself meanwhile.
  if (!job.processes.some(({ pid }) => pid === processes[0]?.pid)) return null
  await host.signal(pidsOf(job.processes), 'SIGSTOP')
  return job.processes
}

/** Lets the job go on, and then its shell. */
export async function thaw(session: LiveSession): Promise<void> {
  const { shell, processes } = await readJob(session)
  await session.server.host.signal(pidsOf([...processes.toReversed(), ...(shell ? [shell] : [])]), 'SIGCONT')
}

/**
 * Asks the frozen processes to end. The terminal's shell is interrupted too, which makes it drop the rest of its
 * line when it is continued. A script goes on after an interrupt that its child has handled, so it is terminated.
 */
async function interrupt({ session, shell }: RunningServer, frozen: ProcessInfo[]): Promise<void> {
  const { host } = session.server
  const pids = pidsOf(frozen)
  const commands = await readArguments(host, pids)
  const scripts = pids.filter((_, at) => isShell(basename(commands[at]?.[0] ?? '')))
  // The wrapper takes its signal to mean that it must record no exit.
  await (shell ? host.signal([shell.pid], 'SIGINT') : host.signal([session.pane.pid], 'SIGUSR1'))
  await host.signal(scripts, 'SIGTERM')
  await host.signal(
    pids.filter((pid) => !scripts.includes(pid)),
    'SIGINT',
  )
  await host.signal(pids, 'SIGCONT')
}

async function untilEnded({ server: { host } }: LiveSession, processes: ProcessInfo[]): Promise<void> {
  const haveEnded = (ms: number): Promise<unknown> =>
    poll(async () => (await survivors(host, processes)).length === 0, ms)
  for (const { afterMs, signal } of LATER_SIGNALS) {
    if (await haveEnded(afterMs)) return
    await host.signal(pidsOf(await survivors(host, processes)), signal)
  }
  if (!(await haveEnded(PATIENCE_MS))) throw new Error('The server could not be stopped')
}

/** A zombie still answers to its pid, so the next server would take its lock file for a live one's, as Vite does. */
async function untilReaped(host: Host, processes: ProcessInfo[]): Promise<void> {
  const folders = processes.map(({ pid }) => `/proc/${pid}`)
  await poll(async () => (await host.stat(folders)).every((folder) => !folder), REAPING_MS)
}

const isWaiting = async (host: Host, dir: string): Promise<boolean> =>
  (await placeholderPid(host, dir)) !== null

async function typePlaceholder(session: LiveSession, shell: ProcessInfo, command: string): Promise<void> {
  const { server, pane, dir } = session
  const readStatus = async () => (await readShellStatuses([session]))[0] ?? null
  // This empties the terminal of keys that the server never read, which the shell would take for commands.
  await server.run(sendText(pane.id, CTRL_C))
  await server.run([['display', '-p', '']])
  await server.host.signal([shell.pid], 'SIGCONT')
  const status = await poll(async () => {
    const now = await readStatus()
    return now?.atPrompt && now
  }, PATIENCE_MS)
  if (!status) throw new Error('Its shell did not come back to its prompt')
  await untilLineEditor(server.host, pane.tty)

  const line = AFTER_PLACEHOLDER + command
  await holdLine(session, { ...status, commandCount: status.commandCount + 1 }, line)
  // Ctrl-U clears the line, and would ring the bell on an empty one. The second space keeps it out of most histories.
  await server.run(sendText(pane.id, ` ${CTRL_U} ${line}\r`))
  const hasFailed = async (): Promise<boolean> => {
    const now = await readStatus()
    return now !== null && now.atPrompt && now.commandCount > status.commandCount
  }
  await poll(async () => (await isWaiting(server.host, dir)) || hasFailed(), PATIENCE_MS)
  // The user may have taken Tundra's folder off the PATH.
  if (await hasFailed()) await server.run(sendText(pane.id, ` ${command}\r`))
}

/** Gives the session a new pane under its old output, in which the placeholder will become its command. */
async function relaunch(
  installation: Installation,
  { id, record }: Locked<LiveSession>,
  script: string,
): Promise<void> {
  const stopped = await poll(async () => {
    const session = await loadSession(installation, id)
    return !isLive(session) && session
  }, PATIENCE_MS)
  if (!stopped) throw new Error('Its terminal did not close')
  const { server, dir } = await wake(installation, stopped, [script, ...(record.command ?? [])])
  await poll(() => isWaiting(server.host, dir), PATIENCE_MS)
}

/**
 * Writes what the placeholder needs, while a full disk can still leave the server running. The function that this
 * gives starts the placeholder, once the server has ended.
 */
async function prepareSleep(
  installation: Installation,
  session: Locked<LiveSession>,
  { shell, command }: RunningServer,
  ports: number[],
): Promise<() => Promise<void>> {
  const note = `Asleep until a connection comes to ${namePorts(ports)}.`
  const script = await preparePlaceholder(session, note)
  if (!shell && !session.record.shell) await holdFirstReleaseVariables(installation, session)
  return async () => {
    await (shell ? typePlaceholder(session, shell, command) : relaunch(installation, session, script))
    if (!(await isWaiting(session.server.host, session.dir))) throw new Error(`${script} did not start`)
  }
}

/**
 * Stops the session's server, while `ports` takes each of its addresses the moment that it is free. False if there is
 * no server, or `isUnused` objects to its connections, which are read while it is frozen and can take no more.
 */
export async function stopServer(
  installation: Installation,
  session: Locked<LiveSession>,
  ports: HeldPorts,
  isUnused: (connections: Connection[]) => boolean,
): Promise<boolean> {
  const found = await findServer(session)
  if (!found.ok) return false
  const { server } = found
  const listeners = await listenersOf(server)
  const startPlaceholder = await prepareSleep(installation, session, server, portsOf(listeners))
  await changeMark(installation, session.id, { listeners, phase: 'stopping', problem: null })
  let frozen: ProcessInfo[] | null = null
  try {
    frozen = await freeze(server)
    if (
      !frozen ||
      !isUnused(connectionsTo(listeners, await readSockets(session.server.host), server.ownKeys))
    ) {
      await thaw(session)
      await changeMark(installation, session.id, { phase: 'awake' })
      return false
    }
  } catch (error) {
    await thaw(session)
    throw error
  }

  await interrupt(server, frozen)
  let endedAt = Infinity
  const ended = untilEnded(session, frozen).finally(() => (endedAt = performance.now()))
  const held = ports.hold(listeners, () => performance.now() < endedAt + LAST_SOCKET_MS)
  // Whatever has failed, the terminal gets its placeholder, which is the way to start the server again.
  const results = await Promise.allSettled([ended, held])
  await startPlaceholder()
  // Only now, since the shell reaps its own child once it has been continued.
  await untilReaped(session.server.host, frozen)
  await changeMark(installation, session.id, { phase: 'asleep' })
  for (const result of results) if (result.status === 'rejected') throw result.reason
  return true
}
