// What a program calls itself, and what is remembered of a program once its processes have gone.
import { basename } from 'node:path'
import { boundedLine } from '../../shared/one-line'
import { mapByHost, type Session } from '../model/session'
import { readShellStatuses, type ShellStatus } from './shell-integration'

const LONGEST_TITLE = 120

/** A symbol that stands alone at either end of a title. Programs animate these to show that they work. */
const GLYPH = /(?:[\p{So}\p{Sm}·•*/\\-]\ufe0f?|\[ ?. ?\])/u.source
const SPINNER = new RegExp(`^(${GLYPH}( |$))+|( ${GLYPH})+$|[\\u2800-\\u28ff]|[.…]+$`, 'gu')
/** What shells put there at a prompt: `user@host: folder`, or the folder alone. */
const SHELL_TITLE = /^(\(\S+\) ?)?[\w.-]+@[\w.-]+(: ?[~/].*| [~/].*|:)?$|^~?\/\S|^[~/]$/
/** fish puts the folder after the command, and over SSH the host before it. */
const ADDED_BY_FISH = /^\[[\w.-]+\](?= )|(^| )(~|~?\/\S*)$/g

export interface TitleSetting {
  /** tmux starts every pane with this as its title. */
  hostName: string
  shell: string
  program: string
  cwd: string
}

/** The title that a program has set, without its spinner. `null` if it says no more than the terminal's name does. */
export function meaningfulTitle(raw: string, { hostName, shell, program, cwd }: TitleSetting): string | null {
  const line = boundedLine(raw, 4 * LONGEST_TITLE)
  if (line === hostName || SHELL_TITLE.test(line)) return null
  const own = basename(shell) === 'fish' ? line.replace(ADDED_BY_FISH, '').trim() : line
  const title = boundedLine(own.replace(SPINNER, ''), LONGEST_TITLE)
  return ['', program, basename(shell), basename(cwd)].includes(title) ? null : title
}

/** What ran in a terminal when its processes went. */
export interface LastRun {
  program: string
  title: string | null
}

/** Holds a version, a stamp that says which command it describes, the program and the title, with NULs between. */
const lastRunFile = ({ dir }: Session): string => `${dir}/last-run`
const VERSION = '1'

const stampOf = ({ record }: Session, status: ShellStatus | null | undefined): string =>
  `${record.pids.at(-1)} ${status?.commandCount ?? 0}`

/** A reboot gives no warning, so this is called while the program runs. `null` says that nothing does. */
export async function saveLastRun(session: Session, run: LastRun | null): Promise<void> {
  const { host } = session.server
  if (!run) return host.remove([lastRunFile(session)])
  const [status] = await readShellStatuses([session])
  const fields = [VERSION, stampOf(session, status), run.program, run.title ?? '']
  await host.writeFile(lastRunFile(session), fields.join('\0'))
}

const NOT_THE_PROGRAM = /^(\w+=.*|-.*|sudo|env|exec|time|nice|nohup|command)$/

/** The program that a command line ends up in: `npm` for `cd web && PORT=1 npm start`. */
export function programIn(commandLine: string): string | null {
  const pipeline =
    commandLine
      .replace(/'[^']*'|"[^"]*"/g, '""')
      .split(/&&|;|\n/)
      .at(-1) ?? ''
  const word = pipeline
    .trim()
    .split(/\s+/)
    .find((each) => !NOT_THE_PROGRAM.test(each))
  return word && /^[\w./~+-]+$/.test(word) && !/^(done|fi|esac|end)$/.test(word) ? basename(word) : null
}

/** A shutdown may let the shell record that its command died of SIGHUP, SIGKILL or SIGTERM. */
const STOPPED = [null, 129, 137, 143]

/**
 * What was running in each of these sessions, which have no program now. `null` for a shell that was at its prompt.
 * `agentOf` names the agent that a session will resume. That has quit in good order, and keeps its title all the same.
 */
export async function readLastRuns(
  sessions: Session[],
  agentOf: (session: Session) => string | undefined,
): Promise<(LastRun | null)[]> {
  const [statuses, texts] = await Promise.all([
    readShellStatuses(sessions),
    mapByHost(sessions, ({ host }, own) => host.readFiles(own.map(lastRunFile))),
  ])
  return sessions.map((session, at) => {
    const status = statuses[at]
    const [version, stamp, program, title] = texts[at]?.split('\0') ?? []
    const wasStopped = stamp === stampOf(session, status) && STOPPED.includes(status?.exitCode ?? null)
    if (version === VERSION && program && (wasStopped || program === agentOf(session)))
      return { program, title: title || null }
    // No service saw it run, but the shell noted the command.
    const typed = status?.exitCode === null && status.command && programIn(status.command)
    return typed ? { program: typed, title: null } : null
  })
}
