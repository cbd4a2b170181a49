import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { z } from 'zod'
import { DEFAULT_QUIET_MS, OUTCOMES } from '../../core/sessions/sessions'
import { DEFAULT_PAGE_LINES } from '../../shared/output'
import { goalOf, GOALS } from '../arguments'
import type { ToolParts } from './process-tools'
import { describePage, reportReply, startTiming } from './reply'
import { fields, reportFields, target, timeout, verboseTiming, waitLimit } from './schemas'

/** Enough to show how a build ended or what a program asks. */
const LINES_AFTER_WAIT = 20

const annotations = { readOnlyHint: true }

function addRead(server: McpServer, { sessions, reader, scripts }: ToolParts): void {
  const inputSchema = {
    pid: target,
    offset: z
      .int()
      .default(0)
      .describe(
        '0 reads on from the last such read; N starts at zero-based line N; -N starts N lines from the end',
      ),
    length: z.int().min(1).default(DEFAULT_PAGE_LINES).describe('The most lines to return'),
    since: z.string().optional().describe('The snapshot of an earlier reply: return only what came after it'),
    screen: z.boolean().default(false).describe('Return what the terminal shows, for a full-screen program'),
    timeout_ms: timeout(5000, 'How long to wait if there is nothing new'),
    verbose_timing: verboseTiming,
  }
  const description = 'Read the output of a running or finished process, as lines of plain text.'
  const config = {
    description,
    inputSchema: fields(inputSchema),
    outputSchema: fields(reportFields),
    annotations,
  }
  server.registerTool('read_process_output', config, async (args, { signal }) => {
    const timing = startTiming(args.verbose_timing)
    scripts.refuseToRead(args.pid)
    const id = await sessions.find(String(args.pid))
    const page = await reader.readWhenNew(id, args, waitLimit(args.timeout_ms, signal))
    return reportReply(page, [describePage(page, args.offset), ...timing()])
  })
}

function addWait(server: McpServer, { sessions, reader, scripts }: ToolParts): void {
  const inputSchema = {
    pid: target,
    for: z.enum(GOALS).describe('What to wait for'),
    pattern: z
      .string()
      .optional()
      .describe('A JavaScript regular expression, matched against each unread line'),
    since: z
      .string()
      .optional()
      .describe('The snapshot of an earlier reply: match the lines after it instead'),
    quiet_ms: z.number().min(1).default(DEFAULT_QUIET_MS).describe('How long a silence counts as quiet'),
    timeout_ms: timeout(30_000, 'How long to wait'),
  }
  const outputSchema = {
    ...reportFields,
    outcome: z.enum(OUTCOMES).describe('What was waited for, if it happened; else what ended the wait'),
    match: z.object({ line: z.number(), text: z.string() }).nullable(),
  }
  const description =
    'Wait until a process exits, asks for input, goes quiet or prints a line that matches a pattern. ' +
    `Returns which happened, and the last ${LINES_AFTER_WAIT} lines.`
  server.registerTool(
    'wait_for_process',
    { description, inputSchema: fields(inputSchema), outputSchema: fields(outputSchema), annotations },
    async (args, { signal }) => {
      scripts.refuseToRead(args.pid)
      const id = await sessions.find(String(args.pid))
      const goal = goalOf(id, reader, { ...args, quietMs: args.quiet_ms })
      const { outcome, match, ...state } = await reader.waitFor(id, goal, waitLimit(args.timeout_ms, signal))
      const result = {
        ...(await reader.report(state, { offset: -LINES_AFTER_WAIT })),
        outcome,
        match: match && { line: match.line, text: match.text },
      }
      return reportReply(result, [
        match ? `Line ${match.line} matched: ${match.text}` : `The wait ended on: ${outcome}`,
      ])
    },
  )
}

export function addOutputTools(server: McpServer, parts: ToolParts): void {
  addRead(server, parts)
  addWait(server, parts)
}
