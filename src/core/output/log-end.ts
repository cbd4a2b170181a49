import { poll } from '../scheduling/poll'
import type { Session } from '../sessions/session'
import { endOf } from './line-index'
import { hasLog, type Log, NEWLINE, type Position, readTail, withLog } from './log'
import { plainLine, wholePart } from './plain-text'
import { encodeSnapshot } from './snapshot-token'

const TAIL_BYTES = 16 * 1024
const MARK = '\x1b]7770;'

/** The mark never arrives if the disk is full, and a talkative child can push it out of the tail. */
const LONGEST_LAG_MS = 5000

export interface LastLine {
  /** What follows the last newline, such as a prompt. Empty if that shows nothing. */
  text: string
  startByte: number
  /** How many bytes at the end a reader would leave for later. */
  pendingBytes: number
}

export async function readLastLine(log: Log): Promise<LastLine> {
  const tail = await readTail(log, TAIL_BYTES)
  const raw = tail.subarray(tail.lastIndexOf(NEWLINE) + 1)
  const whole = wholePart(raw)
  const text = plainLine(whole.toString())
  return { text, startByte: log.endByte - raw.length, pendingBytes: raw.length - (text ? whole.length : 0) }
}

export interface LogEnd {
  /** Reading from it gives only what is printed from now on. */
  snapshot: string
  position: Position
  /** The unfinished last line. */
  prompt: string
}

export function readLogEnd(session: Session): Promise<LogEnd> {
  return withLog(session, async (log) => {
    const [end, last] = await Promise.all([endOf(log), readLastLine(log)])
    const position = { byte: end.byte - last.pendingBytes, line: end.line }
    return { snapshot: encodeSnapshot(session.id, position), position, prompt: last.text }
  })
}

/** What the wrapper prints after a command's last output. */
export const exitMark = (code: number | null): string => `${MARK}exit;${code}\x07`

export async function endsWithExit(log: Log): Promise<boolean> {
  const tail = (await readTail(log, TAIL_BYTES)).toString('latin1')
  return tail.lastIndexOf(`${MARK}exit;`) > tail.lastIndexOf(`${MARK}start`)
}

/** A command's exit is known before its last output has passed through tmux. This waits for that output. */
export async function awaitLastOutput(session: Session): Promise<void> {
  const { ended } = session
  if (!ended || ended.exitCode === null) return
  const leftMs = Math.min(LONGEST_LAG_MS, ended.at + LONGEST_LAG_MS - Date.now())
  if (leftMs > 0 && (await hasLog(session))) await poll(() => withLog(session, endsWithExit), leftMs)
}
