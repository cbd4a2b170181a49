import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { z } from 'zod'
import { problemsOf } from '../../core/model/session'
import type { Input } from '../../core/sessions/input'
import type { SessionReader } from '../../core/sessions/reader'
import { Sessions, withEnter } from '../../core/sessions/sessions'
import { type HostId, LOCAL_HOST, sessionName } from '../../shared/session'
import { startFolder } from '../context'
import { describeState, oneLine } from '../print'
import { NODE_LOCAL, type NodeScripts } from './node-scripts'
import { reply, reportReply, startTiming, withShortCommand } from './reply'
import {
  duration,
  fields,
  reportFields,
  sessionFields,
  target,
  timeout,
  verboseTiming,
  waitLimit,
} from './schemas'

/** On a terminal, git and others would stop at a pager, which only gets in a client's way. */
const NO_PAGER = { PAGER: 'cat', GIT_PAGER: 'cat' }

const INTERACT_MS = 8000

/** What the tools of one server share. */
export interface ToolParts {
  sessions: Sessions
  reader: SessionReader
  scripts: NodeScripts
  /** Called once a session has been started on that host. */
  onStart: (host: HostId) => Promise<void>
}

function addStart(server: McpServer, { sessions, reader, scripts, onStart }: ToolParts): void {
  const inputSchema = {
    command: z
      .string()
      .min(1)
      .describe(`A shell command line, or ${NODE_LOCAL} for a place to run whole Node scripts`),
    timeout_ms: timeout(10_000, 'How long to wait for it to exit or ask for input'),
    shell: z.string().min(1).optional().describe("The shell to run it in; the user's by default"),
    cwd: z.string().min(1).optional().describe("The folder to start in; this server's by default"),
    host: z
      .string()
      .min(1)
      .optional()
      .describe(
        'An SSH host to run it on, starting in the home folder there: a name from the SSH config, or user@host:port',
      ),
    env: z.record(z.string(), z.string()).optional().describe('Variables to add'),
    name: sessionName.optional().describe('A name to show and to refer to it by'),
    stdin: z.string().optional().describe('Text that it reads in place of the terminal, then end-of-file'),
    verbose_timing: verboseTiming,
  }
  const description =
    'Start a command in a login shell, in a new terminal. Returns its output so far when it exits, waits for ' +
    'input or reaches the timeout, which leaves it running. Suits one-off commands, servers and REPLs.'
  server.registerTool(
    'start_process',
    { description, inputSchema: fields(inputSchema), outputSchema: fields(reportFields) },
    async (args, { signal }) => {
      const timing = startTiming(args.verbose_timing)
      const { name, stdin, cwd, host = LOCAL_HOST } = args
      const env = { ...NO_PAGER, ...args.env }
      if (args.command.trim() === NODE_LOCAL) {
        if (host !== LOCAL_HOST || stdin !== undefined)
          throw new Error(`${NODE_LOCAL} takes neither host nor stdin`)
        return scripts.open({ name, cwd: startFolder(host, cwd), env }, args.timeout_ms)
      }
      const shell = args.shell ?? (await sessions.shellOn(host))
      const request = {
        name,
        stdin,
        command: [shell, '-l', '-c', args.command],
        host,
        cwd: startFolder(host, cwd),
        env,
      }
      const report = await reader
        .startAndWait(request, waitLimit(args.timeout_ms, signal))
        .finally(() => onStart(host))
      return reportReply(report, timing(), [`Process started with PID ${report.pid}`])
    },
  )
}

function inputOf({ input, key, newline }: { input?: string; key?: string; newline: boolean }): Input {
  if (input !== undefined && key === undefined) return { text: newline ? withEnter(input) : input }
  if (key !== undefined && !input) return { key }
  throw new Error('Give either input or key')
}

function addInteract(server: McpServer, { sessions, reader, scripts }: ToolParts): void {
  const inputSchema = {
    pid: target,
    input: z
      .string()
      .optional()
      .describe('Text to type, tabs included. Enter follows unless it ends in a newline'),
    key: z
      .string()
      .optional()
      .describe('A key to press instead: C-c, C-d (end-of-file), Tab, Escape, Up and so on'),
    newline: z.boolean().default(true).describe('False types the text without pressing Enter'),
    // The default is applied below, because node:local has one of its own.
    timeout_ms: duration('How long to wait for the next prompt').optional().meta({ default: INTERACT_MS }),
    wait_for_prompt: z.boolean().default(true).describe('False returns at once'),
    verbose_timing: verboseTiming,
  }
  const description =
    'Type into a running process, such as a REPL, a shell or a question. Returns what it printed in answer, ' +
    'without the echo, when it waits for input again, exits or reaches the timeout.'
  server.registerTool(
    'interact_with_process',
    { description, inputSchema: fields(inputSchema), outputSchema: fields(reportFields) },
    async (args, { signal }) => {
      const timing = startTiming(args.verbose_timing)
      const runner = scripts.find(args.pid)
      if (runner) {
        if (args.input === undefined) throw new Error(`${NODE_LOCAL} takes a script as its input`)
        return scripts.run(runner, args.input, args.timeout_ms ?? runner.timeoutMs, signal)
      }
      const id = await sessions.find(String(args.pid))
      const waitMs = args.wait_for_prompt ? (args.timeout_ms ?? INTERACT_MS) : 0
      return reportReply(await reader.sendAndWait(id, inputOf(args), waitLimit(waitMs, signal)), timing())
    },
  )
}

function addTerminate(server: McpServer, { sessions, scripts }: ToolParts): void {
  const description =
    'End a process and everything it started: SIGINT, then SIGKILL after a second. Succeeds only once they ' +
    'are all gone. Its output can still be read.'
  const config = { description, inputSchema: fields({ pid: target }), outputSchema: fields(sessionFields) }
  server.registerTool('force_terminate', config, async ({ pid }) => {
    const runner = scripts.find(pid)
    if (runner) return reply(scripts.close(runner), [`Closed ${NODE_LOCAL} (PID ${runner.pid})`])
    const id = await sessions.find(String(pid))
    const unaccounted = await sessions.end(id)
    const { summary } = await sessions.describe(id)
    return reply(withShortCommand(summary), [
      `${describeState(summary)}. ${unaccounted ?? 'All its processes are terminated.'}`,
    ])
  })
}

function addPausing(server: McpServer, { sessions, scripts }: ToolParts): void {
  const descriptions = {
    pause:
      'Stop a process and everything it started where they are, until resume_process. Nothing is lost and no ' +
      'memory is freed. Input waits meanwhile, and C-c resumes it.',
    resume: 'Let a paused process go on. Tundra itself pauses one that is about to use up the memory.',
  }
  for (const name of ['pause', 'resume'] as const) {
    const schemas = { inputSchema: fields({ pid: target }), outputSchema: fields(sessionFields) }
    server.registerTool(
      `${name}_process`,
      { description: descriptions[name], ...schemas },
      async ({ pid }) => {
        if (scripts.find(pid)) throw new Error(`${NODE_LOCAL} has no process of its own to ${name}`)
        const id = await sessions.find(String(pid))
        await sessions[name](id)
        const { summary } = await sessions.describe(id)
        return reply(withShortCommand(summary), [describeState(summary)])
      },
    )
  }
}

function addList(server: McpServer, { sessions, scripts }: ToolParts): void {
  const config = {
    description: "List the terminal sessions and what each is doing, the user's own included.",
    inputSchema: fields({ all: z.boolean().default(false).describe('Add finished ones') }),
    outputSchema: fields({ sessions: z.array(z.object(sessionFields)) }),
    annotations: { readOnlyHint: true },
  }
  server.registerTool('list_sessions', config, async ({ all }) => {
    const described = await sessions.list(({ ended }) => all || !ended)
    const listed = [...described.map(({ summary }) => withShortCommand(summary)), ...scripts.list()]
    const lines = listed.map((session) =>
      oneLine(
        `${describeState(session)}: ${session.name}${session.host === LOCAL_HOST ? '' : ` on ${session.host}`}: ${session.command}`,
      ),
    )
    return reply(
      { sessions: listed },
      lines.length > 0 ? [...lines, ...problemsOf(described)] : ['No sessions'],
    )
  })
}

export function addProcessTools(server: McpServer, parts: ToolParts): void {
  for (const add of [addStart, addInteract, addTerminate, addPausing, addList]) add(server, parts)
}
