import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { LOCAL_HOST } from '../../shared/session'
import type { Environment, Host, HostInfo, RunResult } from '../hosts/host'
import { poll } from '../poll'
import { type Command, commandLine } from './command'
import { ControlClient, type ControlListener } from './control-client'
import { explainNoPtys } from './no-ptys'
import { Rescue } from './rescue'
import { checkTmux } from './version'

/** The session that the control client is attached to. A terminal's window is linked into it while viewed. */
export const HUB = 'hub'

const LONGEST_SOCKET_PATH = 103
const ATTACH_TIMEOUT_MS = 15_000
/** A server that takes this long to answer may have been stopped. */
const SLOW_MS = 500
const START = ['start-server', ';', 'source-file', '-']
const NO_SOCKET = /^error connecting to .*No such file/
/** A server has no target only while it has no session, not even the hub: as it starts, and as it ends. */
const NO_SERVER =
  /^no server running|^no current target|^error connecting to .*(No such file|Connection refused)/

const OPTIONS: Command[] = [
  ['set', '-s', 'default-terminal', 'xterm-256color'],
  ['set', '-s', 'escape-time', '0'],
  ['set', '-s', 'set-clipboard', 'off'],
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

const IDENTITY: Command = ['display', '-p', '#{pid} #{start_time}']
const CONTROL_PIDS: Command = [
  'list-clients',
  '-t',
  `=${HUB}`,
  '-F',
  '#{?client_control_mode,#{client_pid},}',
]
const LINKED_WINDOWS: Command = ['list-windows', '-t', `=${HUB}`, '-F', '#{?window_linked,#{window_id},}']

const linesOf = (reply = ''): string[] => reply.split('\n').filter(Boolean)

export class NoServerError extends Error {}

/** Our private tmux server on one host. */
export class TmuxServer {
  readonly socket: string
  readonly rescue: Rescue
  /** Whether the latest attach found another server than the one before it. */
  wasReplaced = false
  private identity: string | undefined
  private control: ControlClient | null = null

  constructor(
    readonly host: Host,
    readonly info: HostInfo,
  ) {
    this.socket = join(info.dataDir, 'tmux.sock')
    this.rescue = new Rescue(host, this.socket, this.argv(...START).slice(1))
  }

  /** While it is not, each `run` is a process of its own, and two at once may arrive in either order. */
  get isAttached(): boolean {
    return this.control !== null
  }

  /** The command line of a tmux client of this server. */
  argv(...args: string[]): string[] {
    return ['tmux', '-u', '-S', this.socket, '-f', '/dev/null', ...args]
  }

  /** Runs the commands as one line and gives each one's output. Uses the control client where there is one. */
  async run(commands: Command[]): Promise<string[]> {
    // On another host, a slow answer is the link's doing, and looking would only add to its load.
    const resume = (): void => void this.rescue.resumeIfStopped().catch(() => {})
    const timer = this.host.id === LOCAL_HOST ? setInterval(resume, SLOW_MS) : undefined
    try {
      return await (this.control ? this.control.run(commands) : this.runOnce(commands))
    } finally {
      clearInterval(timer)
    }
  }

  private async runOnce(commands: Command[]): Promise<string[]> {
    const boundary = randomUUID()
    const input = commandLine(commands.flatMap((command) => [command, ['display', '-p', boundary]]))
    // On standard input a command has no length limit, and `ps` does not show it.
    const send = (): Promise<RunResult> => this.host.run(this.argv('source-file', '-'), { input })
    let result = await send()
    if (NO_SOCKET.test(result.stderr) && (await this.rescue.restoreSocket())) result = await send()
    const output = await this.check(result)
    return output.split(`${boundary}\n`, commands.length).map((reply) => reply.replace(/\n$/, ''))
  }

  /**
   * Creating, renaming or killing a session while a control client attaches crashes the server.
   * All of those hold this lock, in every process.
   */
  exclusively<T>(work: () => Promise<T>): Promise<T> {
    return this.host.withLock('tmux', work)
  }

  /** Runs commands that create a session, starting the server first if there is none. */
  create(commands: Command[]): Promise<string[]> {
    return this.exclusively(() => this.runStarted(commands)).catch(explainNoPtys)
  }

  /** Attaches the one control client, after any earlier one has gone. */
  attach(listener: ControlListener): Promise<ControlClient> {
    return this.exclusively(async () => {
      // Until the client is attached, each run is a process, and a launch waits for it.
      const [identity, pids, windows] = await this.runStarted([
        IDENTITY,
        CONTROL_PIDS,
        LINKED_WINDOWS,
        ...OPTIONS,
      ])
      await this.removeControlClients(linesOf(pids))
      await this.emptyHub(linesOf(windows))
      const argv = this.argv('-CC', 'attach', '-t', `=${HUB}`, '-f', 'pause-after=1')
      const client = new ControlClient(await this.host.openPty(argv, await this.serverEnvironment()), {
        ...listener,
        closed: () => {
          if (this.control === client) this.control = null
          listener.closed()
        },
      })
      const timer = setTimeout(() => client.close(), ATTACH_TIMEOUT_MS)
      await client.attached.finally(() => clearTimeout(timer))
      this.wasReplaced = this.identity !== undefined && this.identity !== identity
      this.identity = identity
      this.control = client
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
    await this.requireTmux()
    const input = commandLine([...OPTIONS, ['new-session', '-d', '-s', HUB, 'cat', '-']])
    const options = { input, env: await this.serverEnvironment(), startsDaemon: true }
    await this.check(await this.host.run(this.argv(...START), options))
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

  private async requireTmux(): Promise<void> {
    const tmux = await checkTmux(this.host)
    if (!tmux.ok) throw new Error(`${tmux.problem} Install it with: ${tmux.installCommand}`)
  }

  private async check({ code, stdout, stderr }: RunResult): Promise<string> {
    if (code === 0) return stdout.toString()
    if (NO_SERVER.test(stderr)) throw new NoServerError(stderr.trim())
    if (code === 127) await this.requireTmux()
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
