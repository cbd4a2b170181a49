import { LOCAL_HOST } from '../../shared/session'
import type { Host, HostInfo } from '../hosts/host'
import { NO_SERVER, NoClientError, NoServerError } from './errors'
import {
  canAttach,
  compareVersions,
  keptCopies,
  readProgram,
  terminfoOf,
  type TmuxProgram,
  tmuxesOnPath,
  unlessNoTmux,
} from './program'
import type { Rescue } from './rescue'

/** A running server, and the best tmux there is to talk to it. */
export interface ClientMatch {
  /** `null` if no tmux gets an answer from it. */
  client: TmuxProgram | null
  /** `null` if it cannot be learned. */
  serverVersion: string | null
  /** What to tell the user, if the client cannot attach. It may still run commands. */
  problem: string | null
}

interface Server {
  host: Host
  info: HostInfo
  socket: string
  /** Its version, if its socket is named after that. */
  version?: string
  rescue: Rescue
}

type Answer = { version: string; pid: number } | 'no server' | null

function describeMismatch(
  host: Host,
  version: string | null,
  found: TmuxProgram[],
  takesCommands: boolean,
): string {
  const where = host.id === LOCAL_HOST ? 'this machine' : host.id
  const server = version ? `tmux ${version}` : 'a newer tmux'
  const versions = [...new Set(found.map((program) => program.version))].join(' and ')
  const problem = versions
    ? `only tmux ${versions}, which cannot attach to it`
    : 'no tmux left to attach to it'
  const move =
    ' Or move one to the new tmux with “tundra sleep --force ID”, which ends its programs and keeps its output.'
  return (
    `Terminals are running on ${server}, but ${where} has ${problem}. They go on, and their output is kept. ` +
    `Put ${server} on your PATH to use them as before.${takesCommands && host.id === LOCAL_HOST ? move : ''}`
  )
}

/** Picks the tmux binary that talks to one server, which an upgrade may have left with another version than ours. */
export class ClientFinder {
  /** The outcome of the last search. There is none while the usual client works. */
  private match: ClientMatch | null = null

  constructor(
    private readonly server: Server,
    private readonly chosenTmux: () => Promise<TmuxProgram | null>,
  ) {}

  /** Why no tmux can attach, as far as that has been found out, and whether the server takes commands at all. */
  get mismatch(): { problem: string; takesCommands: boolean } | null {
    return this.match?.problem
      ? { problem: this.match.problem, takesCommands: this.match.client !== null }
      : null
  }

  /** A server of the current version and a remote one get the usual tmux until that fails. For any other, one is looked for. */
  async forCommands(): Promise<string> {
    const { host, version, rescue } = this.server
    if (this.match?.client) return this.match.client.path
    if (!this.match) {
      if (host.id !== LOCAL_HOST) return 'tmux'
      const chosen = await unlessNoTmux(this.chosenTmux())
      if (chosen && chosen.version === version) return chosen.path
    }
    const isThere = (await rescue.hasSocket()) || (await rescue.restoreSocket())
    return this.pathOf(isThere ? await this.search() : null)
  }

  /** Always looks afresh, since a client of the wrong version could crash the server. */
  async forAttaching(): Promise<string[]> {
    const match = await this.search()
    if (match?.problem) throw new NoClientError(match.problem)
    const path = this.pathOf(match)
    const [terminfo] = await this.server.host.stat([terminfoOf(path)])
    return terminfo ? ['/usr/bin/env', `TERMINFO_DIRS=${terminfoOf(path)}:`, path] : [path]
  }

  /** The server has gone, and the next on its socket may be of another version. */
  forget(): void {
    this.match = null
  }

  /** Gives `null` if the server is not running. */
  async search(): Promise<ClientMatch | null> {
    return (this.match = await this.find())
  }

  private pathOf(match: ClientMatch | null): string {
    if (!match) throw new NoServerError(`no server running on ${this.server.socket}`)
    if (!match.client) throw new NoClientError(match.problem ?? '')
    return match.client.path
  }

  private async find(): Promise<ClientMatch | null> {
    const { host, info, rescue } = this.server
    const usual = await readProgram(host, (await unlessNoTmux(this.chosenTmux()))?.path ?? 'tmux')
    let answer = usual && (await this.ask(usual))
    if (answer === 'no server') return null
    if (usual && answer?.version === usual.version)
      return { client: usual, serverVersion: usual.version, problem: null }

    const paths = [...(await keptCopies(host, info.dataDir)), ...(await tmuxesOnPath(host))]
    // A newer client can run commands on an older server, but not the other way round.
    const found = [usual, ...(await Promise.all(paths.map((path) => readProgram(host, path))))]
      .filter((program) => program !== null)
      .toSorted((a, b) => compareVersions(b.version, a.version))
    const asker = answer ? usual : (found[0] ?? null)
    if (asker && asker !== usual) answer = await this.ask(asker)
    if (answer === 'no server') return null
    const pid = answer?.pid ?? (await rescue.find())?.pid
    if (!pid) return null

    const own = await this.binaryOf(pid)
    const serverVersion = answer?.version ?? own?.version ?? this.server.version ?? null
    const client =
      found.find(({ version }) => version === serverVersion) ??
      own ??
      found.find(({ version }) => serverVersion && canAttach(version, serverVersion))
    if (client) return { client, serverVersion, problem: null }
    return {
      client: answer && asker,
      serverVersion,
      problem: describeMismatch(host, serverVersion, found, answer !== null),
    }
  }

  private async ask({ path }: TmuxProgram): Promise<Answer> {
    const { host, socket } = this.server
    const { code, stdout, stderr } = await host.run(
      [path, '-S', socket, 'display', '-p', '#{version} #{pid}'],
      { isBrief: true },
    )
    const [, version, pid] = /^(\S+) (\d+)$/m.exec(stdout.toString()) ?? []
    if (code === 0 && version) return { version, pid: Number(pid) }
    return NO_SERVER.test(stderr) ? 'no server' : null
  }

  /** Linux can run a process's binary again, even after an upgrade has deleted the file. */
  private async binaryOf(pid: number): Promise<TmuxProgram | null> {
    const { host, info } = this.server
    if (info.platform !== 'linux') return null
    // Another user can give a process our server's command line.
    const { code } = await host.run(['/bin/sh', '-c', 'test -O "/proc/$1"', 'sh', String(pid)], {
      isBrief: true,
    })
    return code === 0 ? readProgram(host, `/proc/${pid}/exe`) : null
  }
}
