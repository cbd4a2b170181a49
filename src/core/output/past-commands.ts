import { commandLineAbove, type PastCommand, readMark } from '../../shared/command-marks'
import type { Session } from '../model/session'
import { readTail, withLog } from './log'
import { plainLines } from './plain-text'

/** How much of the log's end is searched for commands: about as much as a full scrollback. */
const MARKED_BYTES = 512 * 1024
const LONGEST_OUTPUT_BYTES = 8 * 1024 * 1024
const PROMPT_START = '\x1b]133;A'
const COMMAND_START = '\x1b]133;C'
const COMMAND_END = '\x1b]133;D'

/** Replays the end of the log, because only a terminal knows what a line editor finally drew. */
export async function pastCommands(session: Session): Promise<PastCommand[]> {
  const tail = await withLog(session, (log) => readTail(log, MARKED_BYTES))
  if (!tail.includes(COMMAND_START)) return []
  const { default: xterm } = await import('@xterm/headless')
  const { cols, rows } = session.pane ?? session.record.size
  const terminal = new xterm.Terminal({ cols, rows, scrollback: 0, allowProposedApi: true, logLevel: 'off' })
  const commands: PastCommand[] = []
  terminal.parser.registerOscHandler(133, (data) => {
    const mark = readMark(data)
    const last = commands.at(-1)
    if (mark?.kind === 'start')
      commands.push({ text: commandLineAbove(terminal.buffer.active).text, exitCode: null })
    if (mark?.kind === 'end' && last) last.exitCode ??= mark.exitCode
    return true
  })
  // In pieces, between which xterm lets keys and output through.
  for (let at = 0; at < tail.length; at += 16_384) terminal.write(tail.subarray(at, at + 16_384))
  await new Promise<void>((resolve) => terminal.write('', resolve))
  terminal.dispose()
  return commands
}

/** The last command as it stood on the screen after its prompt. `null` if the log lacks it, or it took several lines. */
export async function lastTypedLine(session: Session): Promise<string | null> {
  const tail = await withLog(session, (log) => readTail(log, LONGEST_OUTPUT_BYTES))
  const end = tail.lastIndexOf(COMMAND_START)
  const start = end < 0 ? -1 : tail.lastIndexOf(PROMPT_START, end)
  if (start < 0 || tail.includes(COMMAND_END, end)) return null
  const { default: xterm } = await import('@xterm/headless')
  const { cols, rows } = session.pane ?? session.record.size
  const terminal = new xterm.Terminal({ cols, rows, allowProposedApi: true, logLevel: 'off' })
  const { normal: buffer } = terminal.buffer
  let promptEnd = { row: -1, length: 0 }
  terminal.parser.registerOscHandler(133, (data) => {
    const row = buffer.baseY + buffer.cursorY
    const prompt = buffer.getLine(row)?.translateToString(false, 0, buffer.cursorX) ?? ''
    if (data === 'B') promptEnd = { row, length: prompt.length }
    return true
  })
  await new Promise<void>((resolve) => terminal.write(tail.subarray(start, end), resolve))
  const { row, text } = commandLineAbove(buffer)
  terminal.dispose()
  // After a wide gap comes a prompt at the right margin.
  return row === promptEnd.row ? text.slice(promptEnd.length).replace(/ {8,}\S.*$/, '') : null
}

export async function lastCommandOutput(session: Session): Promise<string[]> {
  const tail = await withLog(session, (log) => readTail(log, LONGEST_OUTPUT_BYTES))
  const start = tail.lastIndexOf(COMMAND_START)
  if (start < 0)
    throw new Error(
      'No command was found in the last 8 MiB of the log. This needs bash, zsh or fish, and logging.',
    )
  const end = tail.indexOf(COMMAND_END, start)
  const lines = plainLines(tail.toString('utf8', start, end < 0 ? undefined : end))
  return lines.slice(0, lines.findLastIndex((line) => line.trim()) + 1)
}
