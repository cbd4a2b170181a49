import { dirname } from 'node:path'
import { join as shellJoin } from 'shlex'
import type { Environment, Host, RunResult } from '../hosts/host'

/** A checkout, a hook or a push can be slow, but none may hold a task's lock for good. */
const LONGEST_RUN_MS = 30 * 60_000

/** Reading takes no lock that an agent's own git would run into, and starts no daemon. */
const GIT = ['git', '--no-optional-locks', '-c', 'core.fsmonitor=false', '-c', 'core.quotePath=false']

/** A git hook that calls Tundra has these set, and they would point every call at its own repository. */
const LOCATION = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|\w+_PATHSPECS)$/

/** In a script, this makes git work on a copy of the index. `cp -p` keeps the time by which git trusts its entries. */
export const USE_INDEX_COPY = `scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
index=$(git rev-parse --git-path index)
[ ! -f "$index" ] || cp -p "$index" "$scratch/index"
export GIT_INDEX_FILE="$scratch/index"`

interface Options {
  input?: string
  env?: Environment
  /** It can leave a credential helper or an SSH master behind. */
  startsDaemon?: boolean
}

export const splitAtNul = (text: string): string[] => text.split('\0').slice(0, -1)

function outputOf({ code, stdout, stderr }: RunResult, host: Host): string {
  if (code === 0) return stdout.toString().replace(/\n$/, '')
  if (code === 127 && /\bgit\b.*(not found|No such file)/.test(stderr))
    throw new Error(`git is not installed on ${host.id === 'local' ? 'this machine' : host.id}`)
  const words = (stderr || stdout.toString()).replace(/^(fatal|error): /gm, '').trim()
  throw new Error(`git: ${words || `exit code ${code}`}`)
}

/** The user's own git, in one folder of a host. */
export class Git {
  /** Unless it `searchesAbove`, a worktree that has lost its `.git` is never taken for part of a repository above it. */
  constructor(
    readonly host: Host,
    readonly folder: string,
    private readonly searchesAbove = false,
  ) {}

  /** Resolves whatever the exit code is. */
  async attempt(args: string[], options: Options = {}): Promise<RunResult> {
    const env = await this.environment(options.env)
    return this.host.run([...GIT, '-C', this.folder, ...args], { ...options, env, timeoutMs: LONGEST_RUN_MS })
  }

  /** Gives the output without its last newline, or rejects in git's own words. */
  async run(args: string[], options?: Options): Promise<string> {
    return outputOf(await this.attempt(args, options), this.host)
  }

  /** For a question that git answers at once. `null` if it says no. */
  async ask(...args: string[]): Promise<string | null> {
    const env = await this.environment()
    const result = await this.host.run([...GIT, '-C', this.folder, ...args], { env, isBrief: true })
    return result.code === 0 || result.code === 127 ? outputOf(result, this.host) : null
  }

  /** The commit that a name stands for, if any. */
  commitOf(name: string): Promise<string | null> {
    return this.ask('rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`)
  }

  /** `null` while HEAD is detached, as during a rebase. */
  async branch(): Promise<string | null> {
    return (await this.ask('symbolic-ref', '--quiet', 'HEAD'))?.replace(/^refs\/heads\//, '') ?? null
  }

  /** Runs several commands in one round trip, and stops at the first that fails. */
  async script(script: string, args: string[] = [], options: Options = {}): Promise<string> {
    const text = `set -e\ngit() { command ${shellJoin(GIT)} -c core.splitIndex=false "$@"; }\n${script}`
    const env = await this.environment(options.env)
    const argv = ['/bin/sh', '-c', text, 'tundra', ...args]
    const result = await this.host.run(argv, { ...options, env, cwd: this.folder, timeoutMs: LONGEST_RUN_MS })
    return outputOf(result, this.host)
  }

  private async environment(added: Environment = {}): Promise<Environment> {
    const own = Object.entries(await this.host.environment()).filter(([name]) => !LOCATION.test(name))
    return {
      ...Object.fromEntries(own),
      ...(!this.searchesAbove && { GIT_CEILING_DIRECTORIES: dirname(this.folder) }),
      GIT_TERMINAL_PROMPT: '0',
      ...added,
    }
  }
}
