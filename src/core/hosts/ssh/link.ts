import { EventEmitter } from 'node:events'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { HostId } from '../../../shared/session'
import { requireTarget } from '../../../shared/ssh-target'
import { type HostInfo, HostUnreachableError } from '../host'
import { explainFailure } from './failure'
import { type Greeting, greetingScript, parseGreeting } from './greeting'
import { type HostFileStore, hostKey, obtainHostFile, readHostFile, writeHostFile } from './host-file'
import { ShellChannel } from './shell-channel'
import { type Questions, spawnShell, type SshSetup } from './ssh-command'

const ANSWER_MS = 30_000
/** A person may have to look a password up. */
const LOGIN_WITH_QUESTIONS_MS = 10 * 60_000

export interface LinkOptions extends HostFileStore {
  configFile: string | undefined
  /** False in the app, which reconnects on its own schedule: a call then fails at once while the link is down. */
  connectsOnDemand: boolean
}

/** This process's way to one host: a shell channel over the master connection that all our processes share. */
export class SshLink extends EventEmitter<{ closed: [] }> {
  readonly setup: SshSetup
  /** Runs before every script, and prints nothing. */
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
    const { local, dataDir, configFile } = options
    this.setup = {
      local,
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
  async run(script: string, patienceMs = ANSWER_MS): Promise<Buffer[]> {
    if (!this.greeting) await this.greeted()
    return this.channel!.run(`${this.prelude}\n${script}`, patienceMs)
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
      closed: () => {
        this.greeting = null
        this.emit('closed')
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
