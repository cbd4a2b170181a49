import { basename, join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import type { Environment } from '../hosts/host'
import { isLive, mapByHost, type Session } from '../model/session'
import { mapInSlices } from '../scheduling/slices'
import changes from './shells/changes.awk?raw'
import bash from './shells/init.bash?raw'
import fish from './shells/init.fish?raw'
import zsh from './shells/init.zsh?raw'

/** Files for the runtime folder, by their path in it. */
export const shellScripts: Record<string, string> = {
  'shells/changes.awk': changes,
  'shells/init.bash': bash,
  'shells/init.fish': fish,
  'shells/zsh/.zshenv': zsh,
}

export interface ShellLaunch {
  argv: string[]
  /** Added to the session's environment. */
  env: Environment
}

const quoteForFish = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`

/** Which of the shells with integration this program is, if any. */
export const integratedShell = (shell: string): 'bash' | 'zsh' | 'fish' | undefined =>
  (['bash', 'zsh', 'fish'] as const).find((name) => name === basename(shell).replace(/-?[\d.]+$/, ''))

/** How to start `shell` as a login shell. `env` already has `TUNDRA_HOME` and `TUNDRA_SESSION`. */
export function shellLaunch(shell: string, runtimeDir: string, env: Environment): ShellLaunch {
  const scripts = join(runtimeDir, 'shells')
  switch (integratedShell(shell)) {
    case 'bash':
      return { argv: [shell, '--init-file', join(scripts, 'init.bash')], env: {} }
    case 'zsh': {
      const own: Environment = env.ZDOTDIR ? { TUNDRA_ZDOTDIR: env.ZDOTDIR } : {}
      const folder = join(scripts, 'zsh')
      if (/^[ -~]*$/.test(folder)) return { argv: [shell, '-l'], env: { ...own, ZDOTDIR: folder } }
      // zsh garbles a ZDOTDIR that is not ASCII, so it starts in that folder, and the script takes it back.
      const enter = 'export TUNDRA_FOLDER="$PWD"; cd -- "$0" && exec "$@"'
      return { argv: ['/bin/sh', '-c', enter, folder, shell, '-l'], env: { ...own, ZDOTDIR: '.' } }
    }
    case 'fish': {
      const source = `source ${quoteForFish(join(scripts, 'init.fish'))}`
      return { argv: [shell, '-l', '--init-command', source], env: {} }
    }
    case undefined:
      return { argv: [shell, '-l'], env: {} }
  }
}

/**
 * The shell keeps four records in its session's folder. Each is a version, the shell's pid and the fields
 * below, every one ending in NUL; whatever follows is left over from a longer record. Not every shell has
 * a clock built in, so the times are the files' own.
 *
 * - `shell-command`: how many commands have started, and the last one's text.
 * - `shell-prompt`: how many have finished, the last exit code, whether it holds any change, the folder.
 * - `shell-input`: a kind and a text, as in `ShellInput`.
 * - `shell-changes`: the first line that changes.awk printed. Shells of the first release do not write it.
 */
const FIELD_COUNTS = { command: 2, prompt: 4, input: 2, changes: 1 }
type RecordName = keyof typeof FIELD_COUNTS

const VERSION = '1'
const REREAD_AFTER_MS = 2

export interface ShellStatus {
  shellPid: number
  /** No command has started since the last prompt. False once the shell has gone. */
  atPrompt: boolean
  /** The shell's folder at its last prompt. */
  cwd: string
  /** The current or last command line. `null` before the first, and for one that is kept out of the history. */
  command: string | null
  /** How many commands have been started. */
  commandCount: number
  /** `null` before the first command and while one runs. */
  exitCode: number | null
  /** The shell holds something that a new one would not have. `shell-changes.ts` says what. */
  environmentChanged: boolean
}

export interface ShellState extends ShellStatus {
  commandStartedAt: number | null
  commandEndedAt: number | null
}

export interface ShellInput {
  /** The shell knows whether its line is `typed` or `empty`, or gives its prompt as a `template` or as `drawn`. */
  kind: 'typed' | 'empty' | 'template' | 'drawn' | 'unknown'
  text: string
}

const INPUT_KINDS: ShellInput['kind'][] = ['typed', 'empty', 'template', 'drawn']
const pathOf = ({ dir }: Session, name: RecordName): string => `${dir}/shell-${name}`
const count = (text: string | undefined): number | null =>
  /^\d{1,15}$/.test(text ?? '') ? Number(text) : null

/** `null` for a record that is incomplete, of another version, or left by another shell. */
export function parseRecord(text: string | null, name: RecordName, shellPid: number): string[] | null {
  const [version, pid, ...fields] = (text ?? '').split('\0')
  const isWhole = fields.length > FIELD_COUNTS[name]
  return isWhole && version === VERSION && pid === String(shellPid)
    ? fields.slice(0, FIELD_COUNTS[name])
    : null
}

const shellPidOf = ({ record }: Session): number => (record.runsShell && record.pids.at(-1)) || 0

/** For each session, the fields of each of the named records. */
export function readShellRecords(sessions: Session[], names: RecordName[]): Promise<(string[] | null)[][]> {
  return mapByHost(sessions, async ({ host }, own) => {
    const paths = own.flatMap((session) => names.map((name) => pathOf(session, name)))
    let texts = await host.readFiles(paths)
    // fish can only truncate a file and then write it, so an empty one is read again.
    if (texts.includes('')) texts = await setTimeout(REREAD_AFTER_MS).then(() => host.readFiles(paths))
    return mapInSlices(own, (session, row) =>
      names.map((name, at) => parseRecord(texts[row * names.length + at] ?? null, name, shellPidOf(session))),
    )
  })
}

/** `readShellStates` without the times, at half the cost. */
export async function readShellStatuses(sessions: Session[]): Promise<(ShellStatus | null)[]> {
  const records = await readShellRecords(sessions, ['prompt', 'command'])
  return sessions.map((session, at) => {
    const [prompt, command] = records[at] ?? []
    const [finished, exitCode, changed, cwd] = prompt ?? []
    const [started, text] = command ?? []
    if (count(finished) === null || !cwd?.startsWith('/')) return null
    // Without a command record, one may be starting just now. Its count is empty before the first.
    const isFinished = started === '' || (count(started) ?? Infinity) <= Number(finished)
    return {
      shellPid: shellPidOf(session),
      atPrompt: isFinished && isLive(session),
      cwd,
      command: text || null,
      commandCount: count(started) ?? 0,
      exitCode: isFinished ? count(exitCode) : null,
      environmentChanged: changed !== '0',
    }
  })
}

/**
 * What each session's latest shell recorded, also when it is asleep or finished. `null` for a command,
 * a shell without integration, and one that has yet to reach its first prompt.
 */
export async function readShellStates(sessions: Session[]): Promise<(ShellState | null)[]> {
  const statuses = await readShellStatuses(sessions)
  const timesOf = (name: RecordName): Promise<(number | null)[]> =>
    mapByHost(sessions, async ({ host }, own) => {
      const files = await host.stat(own.map((session) => pathOf(session, name)))
      return files.map((file) => file && Math.round(file.modifiedAt))
    })
  const [startedAt, endedAt] = await Promise.all([timesOf('command'), timesOf('prompt')])
  return statuses.map((status, at) => {
    if (!status) return null
    return {
      ...status,
      commandStartedAt: status.commandCount > 0 ? (startedAt[at] ?? null) : null,
      commandEndedAt: status.exitCode === null ? null : (endedAt[at] ?? null),
    }
  })
}

/** What each shell says about the line at its prompt. */
export async function readShellInputs(sessions: Session[]): Promise<ShellInput[]> {
  return (await readShellRecords(sessions, ['input'])).map(([fields]) => ({
    kind: INPUT_KINDS.find((kind) => kind === fields?.[0]) ?? 'unknown',
    text: fields?.[1] ?? '',
  }))
}
