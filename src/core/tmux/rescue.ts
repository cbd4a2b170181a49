import type { Incidents } from '../diagnostics/incidents'
import type { Host } from '../hosts/host'
import { type ProcessInfo, readArguments, readProcesses } from '../processes/process-table'
import type { Processes } from '../processes/processes'
import { poll } from '../scheduling/poll'

const NEW_SOCKET_MS = 5000

/** Reaches our tmux server by signals, for when it cannot be reached through its socket. */
export class Rescue {
  private readonly host: Host
  private known: ProcessInfo | undefined
  private isResuming = false

  constructor(
    private readonly processes: Processes,
    private readonly incidents: Incidents,
    private readonly socket: string,
    /** What follows `tmux` in the command that starts the server, which stays its command line. */
    private readonly startArguments: string[],
  ) {
    this.host = processes.host
  }

  /** False if there is no server. Without this, its sessions would pass for asleep, and be started twice. */
  async restoreSocket(): Promise<boolean> {
    const server = await this.find()
    if (!server) return false
    // Another process may have seen to it, or the server may only just have started.
    if (await this.hasSocket()) return true
    await this.host.signal([server.pid], 'SIGUSR1')
    await this.host.signal([server.pid], 'SIGCONT')
    if (!(await poll(() => this.hasSocket(), NEW_SOCKET_MS)))
      throw new Error(
        `The socket ${this.socket} was deleted, and tmux (pid ${server.pid}) cannot make it again`,
      )
    const detail = `${this.socket} has been made again. No session was affected.`
    this.incidents.report({ kind: 'socket-deleted', title: 'The tmux socket was deleted', detail })
    return true
  }

  /** A stopped server reads no output, so every program blocks. One that a debugger holds is left alone. */
  async resumeIfStopped(): Promise<void> {
    if (this.isResuming) return
    this.isResuming = true
    const server = await this.find().finally(() => (this.isResuming = false))
    if (server?.state !== 'T') return
    await this.host.signal([server.pid], 'SIGCONT')
    const detail = `A signal had paused it (pid ${server.pid}), and every terminal with it. It is running again.`
    this.incidents.report({ kind: 'server-stopped', title: 'The tmux server was stopped', detail })
  }

  async hasSocket(): Promise<boolean> {
    return (await this.host.stat([this.socket]))[0] !== null
  }

  /** For a server that no client can ask to end. */
  async terminate(): Promise<void> {
    const server = await this.find()
    if (!server) return
    await this.host.signal([server.pid], 'SIGTERM')
    await this.host.signal([server.pid], 'SIGCONT')
    if (!(await poll(async () => !(await this.find()), NEW_SOCKET_MS)))
      throw new Error(`tmux (pid ${server.pid}) did not end`)
  }

  async find(): Promise<ProcessInfo | undefined> {
    const { host, known } = this
    const again = known && (await readProcesses(host, [known.pid])).get(known.pid)
    if (again && again.started === known.started) return again
    // The client that starts the server has the same command line, but leads no process group.
    const daemons = [...(await this.processes.all()).values()].filter(
      ({ pid, group, tty, name }) => pid === group && tty === null && name.startsWith('tmux'),
    )
    const commands = await readArguments(
      host,
      daemons.map(({ pid }) => pid),
    )
    const wanted = this.startArguments.join(' ')
    return (this.known = daemons.find((_, at) => commands[at]?.slice(1).join(' ') === wanted))
  }
}
