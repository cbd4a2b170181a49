import { EventEmitter } from 'node:events'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { HostId } from '../../../shared/session'
import { requireTarget } from '../../../shared/ssh-target'
import { cleanEnvironment } from '../environment'
import { type Environment, type HostInfo, HostUnreachableError } from '../host'
import { type HostFileStore, hostKey, obtainHostFile, readHostFile, writeHostFile } from './host-file'
import { ShellChannel } from './shell-channel'
import { explainFailure, type LinkTiming, type Questions, spawnShell, type SshSetup } from './ssh-command'

/** A command that sshd starts has read no profile, so its PATH lacks what package managers add. */
const MORE_PATH = [
  '$HOME/.local/bin',
  '$HOME/.nix-profile/bin',
  '/opt/homebrew/bin',
  '/home/linuxbrew/.linuxbrew/bin',
  '/usr/local/bin',
  '/opt/local/bin',
].join(':')

const PLATFORMS: Record<string, HostInfo['platform']> = { Linux: 'linux', Darwin: 'darwin' }

/** The host's clock is read in whole seconds and over the link, so a smaller difference is noise. */
const CLOCK_NOISE_MS = 2000

/** What a host says about itself when we connect. */
export interface Greeting {
  info: HostInfo
  environment: Environment
  clockAheadMs: number
}

/** Prepares a new channel, whose later scripts find our folder in `$data`. */
const greetingScript = (folder: string): string => `
PATH="$PATH:${MORE_PATH}" data="$HOME/.tundra/${folder}"
export PATH
(umask 077; mkdir -p "$data/sessions") && printf %s "$data"; field
# A forwarded agent's socket changes with each connection, and terminals outlive those.
if [ -S "$SSH_AUTH_SOCK" ] && ln -sf "$SSH_AUTH_SOCK" "$data/agent.sock"; then SSH_AUTH_SOCK=$data/agent.sock; fi
uname -s; field
awk 'BEGIN { for (name in ENVIRON) printf "%s=%s\\001", name, ENVIRON[name] }'; field
date +%s`

function parseGreeting(host: HostId, fields: Buffer[], now: number): Greeting {
  const [dataDir, system = '', variables = '', seconds] = fields.map(String)
  const platform = PLATFORMS[system.trim()]
  if (!platform) throw new HostUnreachableError(`${host} runs ${system.trim()}, not Linux or macOS.`, true)
  const pairs = [...variables.matchAll(/([^=\x01]+)=([^\x01]*)\x01/g)].map(([, name, value]) => [name, value])
  const environment = cleanEnvironment(Object.fromEntries(pairs) as Environment, platform)
  const { HOME: home, SHELL: shell = '/bin/sh' } = environment
  if (!dataDir || !home) {
    throw new HostUnreachableError(
      `~/.tundra cannot be created on ${host}. Check that your home folder there is writable and has room.`,
      true,
    )
  }
  const ahead = Number(seconds) * 1000 + 500 - now
  const clockAheadMs = Math.abs(ahead) > CLOCK_NOISE_MS ? ahead : 0
  return { info: { platform, dataDir, home, shell }, environment, clockAheadMs }
}

export const ANSWER_MS = 30_000
/** The host gives up a silent link after 8 to 10 s, and we do after 12 s. */
const USUAL_TIMING: LinkTiming = { beatSeconds: 2, keepAliveSeconds: 3 }
/** A person may have to look a password up. */
const LOGIN_WITH_QUESTIONS_MS = 10 * 60_000

export interface LinkOptions extends HostFileStore {
  configFile: string | undefined
  /** False in the app, which reconnects on its own schedule: a call then fails at once while the link is down. */
  connectsOnDemand: boolean
  timing?: LinkTiming
}

/** This process's way to one host: a shell channel over the master connection that all our processes share. */
export class SshLink extends EventEmitter<{ closed: [reason: Error] }> {
  readonly setup: SshSetup
  /** Shell code that runs before every script. It must print nothing. */
  prelude = ''
  private channel: ShellChannel | null = null
  private greeting: Greeting | null = null
  private knownInfo: HostInfo | null
  private connecting: Promise<void> | null = null

  constructor(
    readonly id: HostId,
    private readonly options: LinkOptions,
  ) {
    super()
    // Each long command listens, also while it waits for its turn.
    this.setMaxListeners(0)
    const { local, dataDir, configFile, timing = USUAL_TIMING } = options
    this.setup = {
      local,
      timing,
      configFile,
      target: requireTarget(id),
      controlPath: join(dataDir, 'ssh', hostKey(id)),
    }
    this.knownInfo = readHostFile(options, id)?.info ?? null
  }

  get clockAheadMs(): number {
    return this.greeting?.clockAheadMs ?? 0
  }

  /** Without `questions`, a login that needs an answer fails. */
  async connect(questions?: Questions): Promise<void> {
    if (questions && this.connecting) {
      await this.connecting.catch((error: unknown) => {
        if (!(error instanceof HostUnreachableError && error.needsUser)) throw error
      })
    }
    if (this.greeting) return
    await (this.connecting ??= this.open(questions).finally(() => (this.connecting = null)))
  }

  /** Needs no connection once the host has ever been reached. */
  async info(): Promise<HostInfo> {
    return this.knownInfo ?? (await this.greeted()).info
  }

  async greeted(): Promise<Greeting> {
    if (this.options.connectsOnDemand) await this.connect()
    if (!this.greeting) throw new HostUnreachableError(`${this.id} is not connected`)
    return this.greeting
  }

  /** Runs a script in the host's `sh`, and gives the fields of its output. */
  async run(script: string, timeoutMs = ANSWER_MS): Promise<Buffer[]> {
    if (!this.greeting) await this.greeted()
    return this.channel!.run(`${this.prelude}\n${script}`, timeoutMs)
  }

  close(): void {
    this.channel?.close(new HostUnreachableError(`The connection to ${this.id} was closed`))
  }

  private async open(questions: Questions | undefined): Promise<void> {
    const file = await obtainHostFile(this.options, this.id)
    const channel = (this.channel = new ShellChannel(await spawnShell(this.setup, questions), {
      explain: (code, stderr) =>
        this.greeting
          ? new HostUnreachableError(`The connection to ${this.id} was lost`)
          : explainFailure(this.id, { code, stderr, couldAsk: Boolean(questions) }),
      closed: (reason) => {
        this.greeting = null
        this.emit('closed', reason)
      },
    }))
    if (typeof questions === 'object') {
      const cancel = (): void =>
        channel.close(new HostUnreachableError(`The login to ${this.id} was cancelled.`, true))
      questions.cancelled.addEventListener('abort', cancel)
    }
    try {
      const fields = await channel.run(
        greetingScript(file.folder),
        questions ? LOGIN_WITH_QUESTIONS_MS : ANSWER_MS,
      )
      const greeting = (this.greeting = parseGreeting(this.id, fields, Date.now()))
      // In place, since the host's TmuxServer holds this object.
      const info = (this.knownInfo = Object.assign(this.knownInfo ?? {}, greeting.info))
      greeting.info = info
      if (!isDeepStrictEqual(file.info, info)) await writeHostFile(this.options, { ...file, info })
    } catch (error) {
      this.close()
      throw error
    }
  }
}
