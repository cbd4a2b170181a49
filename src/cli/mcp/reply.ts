import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js'
import type { Report } from '../../core/sessions/reader'
import type { SessionSummary } from '../../shared/session'
import { describeGaps, describeState } from '../print'

/** A command can be a whole script, which its caller has already. */
const LONGEST_COMMAND = 2000

export const withShortCommand = <T extends SessionSummary>(summary: T): T => ({
  ...summary,
  command: summary.command.slice(0, LONGEST_COMMAND),
})

export function reply(value: object, lines: string[]): CallToolResult {
  return { content: [{ type: 'text', text: lines.join('\n') }], structuredContent: { ...value } }
}

/** Gives a function for the note on how long the call has taken, if one was asked for. */
export function startTiming(isWanted: boolean): () => string[] {
  const start = performance.now()
  return () => (isWanted ? [`The call took ${Math.round(performance.now() - start)} ms`] : [])
}

/** Prompts and scripts that were written for Desktop Commander look for the key words in these two notes. */
export function describePage(
  { lines, firstLine, totalLines, remainingLines }: Report,
  offset: number,
): string {
  if (offset < 0 && remainingLines === 0)
    return `Reading last ${lines.length} lines (total: ${totalLines} lines)`
  const which = `${lines.length} ${offset === 0 ? 'new lines' : 'lines'}`
  return `Reading ${which} from line ${firstLine} (total: ${totalLines} lines, ${remainingLines} remaining)`
}

function describeCompletion({ exitCode, runtimeMs }: Report): string[] {
  if (exitCode === null) return []
  return [`Process completed with exit code ${exitCode} (runtime: ${(runtimeMs / 1000).toFixed(2)}s)`]
}

export function reportReply(report: Report, notes: string[], heading: string[] = []): CallToolResult {
  const status = [
    ...notes,
    ...describeGaps(report, 'since='),
    describeState(report),
    ...describeCompletion(report),
  ].map((note) => `[${note}]`)
  const output = report.lines.length > 0 ? report.lines : ['[No output]']
  return reply(withShortCommand(report), [...heading, ...output, ...status])
}
