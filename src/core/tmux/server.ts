import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { LOCAL_HOST } from '../../shared/session'
import { TMUX_WIDTHS } from '../../shared/widths'
import type { Incidents } from '../diagnostics/incidents'
import type { Log } from '../diagnostics/log'
import type { Environment, Host, HostInfo, RunResult } from '../hosts/host'
import type { Processes } from '../processes/processes'
import { poll } from '../scheduling/poll'
import type { Caches } from '../storage/caches'
import { ClientFinder } from './client-finder'
import { OWN_SCHEMES } from '../../shared/schemes'
import { colorCommands } from './colors'
import { type Command, commandLine } from './command'
import { ControlClient, type ControlListener } from './control-client'
import { explainNoPtys, NO_SERVER, NoClientError, NoServerError } from './errors'
import { compareVersions, systemTmux, type TmuxProgram } from './program'
import { Rescue } from './rescue'

/** The session that the control client is attached to. A terminal's window is linked into it while viewed. */
export const HUB = 'hub'

const LONGEST_SOCKET_PATH = 103
const ATTACH_TIMEOUT_MS = 15_000
/** A server that takes this long to answer may have been stopped. */
const SLOW_MS = 500
const START = ['start-server', ';', 'source-file', '-']
const NO_SOCKET = /^error connecting to .*No such file/
/** What a client says when its server is of a version that it cannot talk to. */
const WRONG_CLIENT = /^server exited unexpectedly|^protocol version mismatch/
/** Asking about a server that is not there costs a process, or a look at every process. */
const GONE_FOR_MS = 300_000

const OPTIONS: Command[] = [
  ['set', '-s', 'default-terminal', 'xterm-256color'],
  ['set', '-s', 'escape-time', '0'],
  ['set', '-s', 'set-clipboard', 'off'],
  // Versions before 3.6 do not have this option.
  ['set', '-sq', 'codepoint-widths', TMUX_WIDTHS],
  ['set', '-g', 'default-shell', '/bin/sh'],
  ['set', '-g', 'status', 'off'],
  ['set', '-g', 'update-environment', ''],
  // A rename, or a session that ends by itself, crashes the server while a control client is attaching.
  ['set', '-gw', 'automatic-rename', 'off'],
  ['set', '-gw', 'remain-on-exit', 'on'],
  ['set', '-gw', 'remain-on-exit-format', ''],
  ['set', '-gw', 'scroll-on-clear', 'off'],
  // tmux's own flag stays up until a client looks at the window, so it cannot tell one bell from the next.
  ['set-hook', '-g', 'alert-bell', 'set -wF @bell "#{window_activity}"'],
]

const IDENTITY: Command = ['display', '-p', '#{version} #{pid} #{start_time}']
const CONTROL_PIDS: Command = [
  'list-clients',
  '-t',
  `=${HUB}`,
  '-F',
  '#{?client_control_mode,#{client_pid},}',
]
const LINKED_WINDOWS: Command = ['list-windows', '-t', `=${HUB}`, '-F', '#{?window_linked,#{window_id},}']

const linesOf = (reply = ''): string[] => reply.split('\n').filter(Boolean)

/** From 3.7 on, a paste spells out control characters unless told not to. Earlier versions reject that flag. */
function forVersion(version: string, commands: Command[]): Command[] {
  if (compareVersions(version, '3.7') < 0) return commands
  return commands.map((command) => (isPaste(command) ? command.toSpliced(1, 0, '-S') : command))
}

const isPaste = ([name]: Command): boolean => name === 'paste-buffer'

/** What the tmux servers of one host share. */
export interface Machine {
  readonly host: Host
  readonly info: HostInfo
  readonly processes: Processes
  readonly log: Log
  readonly incidents: Incidents
  readonly caches: Caches
}

/** One of our private tmux servers, which need not be running. */
export class TmuxServer implements Machine {
  readonly host: Host
  readonly info: HostInfo
  readonly processes: Processes
  readonly log: Log
  readonly incidents: Incidents
  readonly caches: Caches
  /** The version of tmux that it runs, if its name tells. */
  readonly version: string | undefined
  /** Empty for the first server of a version. */
  private readonly suffix: string
  readonly socket: string
  readonly rescue: Rescue
  readonly clients: ClientFinder
  /** Whether the latest attach found another server than the one before it. */
  wasReplaced = false
  private identity: string | undefined
  private control: { client: ControlClient; version: string } | null = null
  private seenGone: { socket: number | undefined; at: number } | null = null

  constructor(
    machine: Machine,
    /** See `TmuxServers`. */
    readonly name?: string,
    /** The tmux for new terminals, or `null` for the one on the host's PATH. */
    private readonly chosenTmux: () => Promise<TmuxProgram | null> = async () => null,
  ) {
    this.host = machine.host
    this.info = machine.info
    this.processes = machine.processes
    this.log = machine.log
    this.incidents = machine.incidents
    this.caches = machine.caches
    this.suffix = /_\d+$/.exec(name ?? '')?.[0] ?? ''
    this.version = name?.slice(0, name.length - this.suffix.length)
    this.socket = join(this.info.dataDir, `${name ?? 'tmux'}.sock`)
    this.rescue = new Rescue(machine.processes, machine.incidents, this.socket, this.flags(...START))
    this.clients = new ClientFinder(this, chosenTmux)
  }

  /** While it is not, each `run` is a process of its own, and two at once may arrive in either order. */
  get isAttached(): boolean {
    return this.control !== null
  }

  /** The command line of a client that runs one command. */
  async argv(...args: string[]): Promise<string[]> {
    return [await this.clients.forCommands(), ...this.flags(...args)]
  }

  /** The command line of a client that attaches from a terminal. */
  async attachArgv(...args: string[]): Promise<string[]> {
    return [...(await this.clients.forAttaching()), ...this.flags(...args)]
  }

  /** Whether it was lately found not to be running, and its socket is as it was then. */
  async isKnownGone(): Promise<boolean> {
    const seen = this.seenGone
    return !!seen && performance.now() - seen.at < GONE_FOR_MS && seen.socket === (await this.socketTime())
  }

  /** Runs the commands as one line and gives each one's output. Uses the control client where there is one. */
  async run(commands: Command[]): Promise<string[]> {
    // On another host, a slow answer is the link's doing, and looking would only add to its load.
    const resume = (): void => void this.rescue.resumeIfStopped().catch(this.log.warn)
    const timer = this.host.id === LOCAL_HOST ? setInterval(resume, SLOW_MS) : undefined
    try {
      if (this.control) return await this.control.client.run(forVersion(this.control.version, commands))
      if (!commands.some(isPaste)) return await this.runOnce(commands)
      const [version = ''] = this.version
        ? [this.version]
        : await this.runOnce([['display', '-p', '#{version}']])
      return await this.runOnce(forVersion(version, commands))
    } finally {
      clearInterval(timer)
    }
  }

  /** Ends the server, and with it whatever still runs in its panes. */
  stop(): Promise<void> {
    return this.exclusively(async () => {
      try {
        await this.host.run(await this.argv('kill-server'), { isBrief: true })
      } catch (error) {
        if (error instanceof NoClientError) await this.rescue.terminate()
        else if (!(error instanceof NoServerError)) throw error
      }
      this.clients.forget()
    })
  }

  private flags(...args: string[]): string[] {
    return ['-u', '-S', this.socket, '-f', '/dev/null', ...args]
  }

  private async socketTime(): Promise<number | undefined> {
    return (await this.host.stat([this.socket]))[0]?.modifiedAt
  }

  private async runOnce(commands: Command[]): Promise<string[]> {
    const boundary = randomUUID()
    const line = commandLine(commands.flatMap((command) => [command, ['display', '-p', boundary]]))
    // On standard input a command has no length limit, and `ps` does not show it. The braces make a line that
    // was cut short, because we were killed, an error and not a different command.
    const input = `if -F 1 { ${line.trimEnd()} }\n`
    const send = async (): Promise<RunResult> =>
      this.host.run(await this.argv('source-file', '-'), { input, isBrief: true })
    try {
      let result = await send()
      if (await this.mendConnection(result)) result = await send()
      const output = this.check(result)
      this.seenGone = null
      return output.split(`${boundary}\n`, commands.length).map((reply) => reply.replace(/\n$/, ''))
    } catch (error) {
      if (error instanceof NoServerError) {
        this.seenGone = { socket: await this.socketTime(), at: performance.now() }
        this.clients.forget()
      }
      throw error
    }
  }

  /** True if a command did not reach the server, and now can. */
  private async mendConnection({ code, stderr }: RunResult): Promise<boolean> {
    if (code === 0) return false
    if (NO_SOCKET.test(stderr)) return this.rescue.restoreSocket()
    const cannotRun = code === 126 || code === 127
    if (!cannotRun && !WRONG_CLIENT.test(stderr)) return false
    const tried = await this.clients.forCommands()
    const match = await this.clients.search()
    if (!match && cannotRun) throw new NoServerError(stderr.trim())
    return match !== null && match.client?.path !== tried
  }

  /**
   * Creating, renaming or killing a session while a control client attaches crashes the server.
   * All of those hold this lock, in every process.
   */
  exclusively<T>(work: () => Promise<T>): Promise<T> {
    return this.host.withLock(`tmux${this.suffix}`, work)
  }

  /** Runs commands that create a session, starting the server first if there is none. */
  create(commands: Command[]): Promise<string[]> {
    return this.exclusively(() => this.runStarted(commands)).catch(explainNoPtys)
  }

  /** Attaches the one control client, after any earlier one has gone. */
  attach(listener: ControlListener): Promise<ControlClient> {
    return this.exclusively(async () => {
      // Until the client is attached, each run is a process, and a launch waits for it.
      const commands = [IDENTITY, CONTROL_PIDS, LINKED_WINDOWS, ...OPTIONS]
      // A further server is started only for a terminal.
      const [identity = '', pids, windows] = await (this.suffix
        ? this.run(commands)
        : this.runStarted(commands))
      const argv = await this.attachArgv('-CC', 'attach', '-t', `=${HUB}`, '-f', 'pause-after=1')
      await this.removeControlClients(linesOf(pids))
      await this.emptyHub(linesOf(windows))
      const client = new ControlClient(await this.host.openPty(argv, await this.serverEnvironment()), {
        ...listener,
        closed: () => {
          if (this.control?.client === client) this.control = null
          listener.closed()
        },
      })
      const timer = setTimeout(() => void client.close(), ATTACH_TIMEOUT_MS)
      await client.attached.finally(() => clearTimeout(timer))
      this.wasReplaced = this.identity !== undefined && this.identity !== identity
      this.identity = identity
      if (client.isOpen) this.control = { client, version: identity.split(' ')[0]! }
      return client
    }).catch(explainNoPtys)
  }

  private async runStarted(commands: Command[]): Promise<string[]> {
    try {
      return await this.run(commands)
    } catch (error) {
      if (!(error instanceof NoServerError)) throw error
      await this.start()
      return this.run(commands)
    }
  }

  private async start(): Promise<void> {
    const { path, version } = (await this.chosenTmux()) ?? (await systemTmux(this.host))
    // An earlier server is left to run out.
    if (this.host.id === LOCAL_HOST && version !== this.version)
      throw new NoServerError(`${this.socket} has ended`)
    const input = commandLine([
      ...OPTIONS,
      ...colorCommands(OWN_SCHEMES.dark),
      ['new-session', '-d', '-s', HUB, 'cat', '-'],
    ])
    const options = { input, env: await this.serverEnvironment(), startsDaemon: true, isBrief: true } as const
    this.check(await this.host.run([path, ...this.flags(...START)], options))
  }

  private async removeControlClients(pids: string[]): Promise<void> {
    if (pids.length === 0) return
    await this.host.signal(pids.map(Number), 'SIGKILL')
    const isGone = async (): Promise<boolean> => linesOf((await this.run([CONTROL_PIDS]))[0]).length === 0
    if (!(await poll(isGone, ATTACH_TIMEOUT_MS)))
      throw new Error('An earlier connection to tmux is still attached')
  }

  /** An earlier app leaves its viewed windows linked. */
  private async emptyHub(windows: string[]): Promise<void> {
    if (windows.length > 0)
      await this.run(windows.map((window) => ['unlink-window', '-t', `=${HUB}:${window}`]))
  }

  /** Every pane inherits this, so it holds only what tmux and the log writers need. */
  private async serverEnvironment(): Promise<Environment> {
    const { PATH = '' } = await this.host.environment()
    return { PATH, HOME: this.info.home, TUNDRA_HOME: this.info.dataDir }
  }

  private check({ code, stdout, stderr }: RunResult): string {
    if (code === 0) return stdout.toString()
    if (NO_SERVER.test(stderr)) throw new NoServerError(stderr.trim())
    if (Buffer.byteLength(this.socket) > LONGEST_SOCKET_PATH) {
      const remedy =
        this.host.id === LOCAL_HOST
          ? 'Set TUNDRA_HOME to a shorter one'
          : 'Use an account with a shorter home folder'
      throw new Error(`The path ${this.socket} is too long for a socket. ${remedy}.`)
    }
    throw new Error(`tmux: ${stderr.trim() || `exit code ${code}`}`)
  }
}
