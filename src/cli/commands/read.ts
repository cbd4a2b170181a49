import type { Command } from 'commander'
import type { OutputRequest } from '../../core/sessions/reading'
import { DEFAULT_PAGE_LINES, ROW_BREAK } from '../../shared/output'
import { sessionCommand, wholeNumber } from '../arguments'
import type { Context } from '../context'
import { describeGaps, print } from '../print'

export function addRead(program: Command, context: Context): void {
  sessionCommand(program, 'read', 'print a page of output; by default, what is new since the last read')
    .option('--offset <line>', 'start at this zero-based line; below 0, count from the end', wholeNumber())
    .option('--length <lines>', 'at most this many lines', wholeNumber(1), DEFAULT_PAGE_LINES)
    .option('--since <snapshot>', 'start after the snapshot of an earlier reply')
    .option('--screen', 'what the terminal shows now, for a full-screen program')
    .action(async (reference: string, request: OutputRequest, command: Command) => {
      const sessions = context.sessions()
      const page = await sessions.reader('stored').read(await sessions.find(reference), request)
      const rows = page.lines.flatMap((line) => line.split(ROW_BREAK))
      print(command, page, rows, describeGaps(page, '--since '))
    })
}
