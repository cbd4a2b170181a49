import type { Question } from '../../shared/session'
import type { Foreground } from './foreground'
import type { PaneText, TerminalMode } from './terminal-state'

/**
 * What the text around the cursor invites.
 * - `prompt`: a shell's, a REPL's or a pager's.
 * - `question`: a question, an instruction or a menu.
 * - `label`: ends in a colon, as questions and progress reports both do.
 */
export type CueKind = 'prompt' | 'question' | 'label'

export interface Cue {
  kind: CueKind | null
  /** The line that asks, else the last one with any text. */
  text: string
  /** The last lines are those of a server or a file watcher. */
  saysServing: boolean
}

const LONGEST_TEXT = 300
const MENU_LINES = 15
const BANNER_LINES = 8

/** A percent sign after a digit is progress. */
export const PROMPT_MARK = /[>$#❯➜→»›λ▶\ue0b0]|(?<!\d)%/.source
const BARE_PROMPT = new RegExp(
  `(${PROMPT_MARK}) +$|^(\\(\\S+\\)|\\.{3,}|In \\[\\d+\\]:| *\\.{3}:|\\?-|\\*) +$`,
)
const PROMPT_WITH_INPUT = new RegExp(
  `^(\\S*(${PROMPT_MARK})|\\((gdb|lldb|Pdb)\\)|In \\[\\d+\\]:|\\.{3}| *\\.{3}:) +\\S`,
)
const PAGER = /^:$|\(END\)$|^--More--/

/** An offered default may follow: `Name: (app)`, `Continue? [no]`. */
const DEFAULT = /( ?[[(（][^[(（]{0,80}[\])）])?/.source
const QUESTION = [
  new RegExp(`[?？]${DEFAULT}[:：]?$`),
  /[[(]\p{L}{1,6}(\/\[?[\p{L}?]{1,12}\]?)+[\])] ?[:?]?$/u,
  /^[?◆] +\S/,
  /\b(press|hit) (any key|.{1,12} to (continue|proceed|confirm))/i,
  /^(please )?(enter|type|paste|choose|select) /i,
]
const LABEL = new RegExp(`[:：]${DEFAULT}$`)
const SECRET = /\b(password|passphrase|passcode|pin)\b[^:]*:$/i
const MENU_HEADING = /^[\s│]*[?◆] +\S|\?[\s│]*$/
const MENU_POINTER = /^[\s│]*[❯›●◉◯▸➤] ?\S/
const SERVING =
  /\/\/(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):\d|\b(listening|serving) .{0,12}\b(on|at)\b|\b(watching|waiting) for .{0,12}changes|\bwatch (mode|usage)/i

const asksForSecret = (text: string): boolean => SECRET.test(text)
const isQuestion = (text: string): boolean => asksForSecret(text) || QUESTION.some((form) => form.test(text))

function kindAtCursor(before: string): CueKind | null {
  const text = before.trim()
  if (BARE_PROMPT.test(before) && !/^[?◆] /.test(text)) return 'prompt'
  if (PAGER.test(text) || PROMPT_WITH_INPUT.test(before)) return 'prompt'
  if (isQuestion(text)) return 'question'
  return LABEL.test(text) ? 'label' : null
}

function menuHeading(lines: string[]): string | undefined {
  const pointer = lines.findLastIndex((line) => MENU_POINTER.test(line))
  return lines.slice(0, Math.max(pointer, 0)).findLast((line) => MENU_HEADING.test(line))
}

export function findCue({ rows, lines, cursorX, cursorY, alternateScreen }: PaneText): Cue {
  const written = lines.filter(Boolean)
  const row = rows[cursorY] ?? ''
  const saysServing = written.slice(-BANNER_LINES).some((line) => SERVING.test(line))
  const cue = (kind: CueKind | null, text: string): Cue => {
    return { kind, text: text.trim().slice(-LONGEST_TEXT), saysServing }
  }

  // Under the first part of a wrapped line, a pager's prompt seems to be the rest of it.
  if (cursorX === row.length && PAGER.test(row)) return cue('prompt', row)
  if (cursorX > 0 && row) {
    const line = written.findLast((candidate) => candidate.endsWith(row)) ?? row
    // Wide characters make this reach a little past the cursor, which the patterns allow for.
    const inRow = row.padEnd(cursorX).slice(0, cursorX)
    const kind = kindAtCursor((line.slice(0, -row.length) + inRow).slice(-LONGEST_TEXT))
    // What follows a command that just fills its row is joined to it, and then looks like more of the command.
    if (kind === 'prompt' && !alternateScreen && inRow.endsWith(' ') && kindAtCursor(inRow) === 'question')
      return cue('question', row)
    // The text that an editor shows is the user's, and asks nothing.
    const isDocument = alternateScreen && rows.slice(cursorY + 1).some(Boolean)
    if (kind) return cue(isDocument ? 'prompt' : kind, line)
  }
  const heading = menuHeading(written.slice(-MENU_LINES))
  if (heading) return cue('question', heading)
  const last = (written.at(-1) ?? '').slice(-LONGEST_TEXT)
  const isJustAbove = !alternateScreen && Boolean(row || rows[cursorY - 1] || rows[cursorY - 2])
  return cue(isJustAbove && isQuestion(last.trim()) ? 'question' : null, last)
}

export interface Activity {
  state: 'idle' | 'running' | 'waiting'
  /** Set when the state is `waiting`. */
  question: Question | null
  /** It is stuck on a question. False for a REPL, a pager or an editor, which merely take keys. */
  needsAnswer: boolean
}

export const IDLE: Activity = { state: 'idle', question: null, needsAnswer: false }
export const RUNNING: Activity = { state: 'running', question: null, needsAnswer: false }

export interface WaitingFacts {
  foreground: Foreground
  cue: Cue
  mode: TerminalMode
  alternateScreen: boolean
  /** Nothing was printed for a second or more. */
  isQuiet: boolean
  listensOnPort: boolean
  /** The session's own shell is in the foreground, and either keeps no records or says that it is busy. */
  ownShell: 'unrecorded' | 'busy' | null
}

function isWaiting(facts: WaitingFacts): boolean {
  const { foreground, cue, mode, alternateScreen, isQuiet } = facts
  const { listening, role } = foreground
  if (listening === 'blocked') return true
  if (listening === 'none' || role === 'monitor') return false

  if (mode !== 'raw' && (listening === 'unknown' || role === 'relay')) {
    // Only the text is left to go by.
    return cue.kind !== null && (isQuiet || cue.kind === 'question' || mode === 'hidden')
  }
  if (mode !== 'raw' && listening === 'select') {
    // A read with a time limit, unless the select is on something else.
    if (foreground.hasOtherSources) return false
    return role === 'shell' ? cue.kind !== null || isQuiet : cue.kind === 'prompt' || cue.kind === 'question'
  }

  if (cue.kind !== null || alternateScreen || mode === 'hidden') return true
  if (role === 'relay') return false
  // It takes keys and shows no prompt: a server or watcher with hot keys, or a spinner.
  if (facts.listensOnPort || foreground.watchesFiles || cue.saysServing) return false
  return mode === 'line' || isQuiet
}

export function decideActivity(facts: WaitingFacts): Activity {
  if (!isWaiting(facts)) return RUNNING
  const { cue, mode, ownShell, foreground, alternateScreen } = facts
  const isAsking = cue.kind === 'question' || cue.kind === 'label'
  if (foreground.role === 'shell') {
    if (ownShell === 'unrecorded' && (cue.kind === 'prompt' || (mode === 'raw' && !isAsking))) return IDLE
    // After `exec zsh` the records are never written again.
    if (ownShell === 'busy' && cue.kind === 'prompt' && mode === 'raw') return IDLE
  }
  const isPrompt = cue.kind === 'prompt'
  // A relay, or a program that prints stars, hides the answer by itself.
  const secret = !isPrompt && (mode === 'hidden' || (mode === 'raw' && asksForSecret(cue.text)))
  // An editor or a pager shows the user's text, which asks nothing however it reads.
  const needsAnswer =
    foreground.role !== 'document' && (isAsking || (!isPrompt && !alternateScreen && mode !== 'raw'))
  return { state: 'waiting', question: { text: cue.text, secret }, needsAnswer }
}
