import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js'
import type { SessionRequest } from '../../core/sessions/create'
import type { Report, SessionReader } from '../../core/sessions/reader'
import { type HostId, LOCAL_HOST, type SessionSummary } from '../../shared/session'
import { describeGaps } from '../print'
import { reply } from './reply'
import { waitLimit } from './schemas'

/** Desktop Commander's name for a place to run whole scripts, each in a new Node process. */
export const NODE_LOCAL = 'node:local'

const NO_OUTPUT = {
  lines: [],
  firstLine: 0,
  totalLines: 0,
  remainingLines: 0,
  evictedLines: 0,
  evictedBytes: 0,
  snapshot: '',
  truncated: false,
}

interface Runner {
  pid: number
  request: Pick<SessionRequest, 'name' | 'cwd' | 'env'>
  timeoutMs: number
  startedAt: number
}

function summaryOf({ pid, request, startedAt }: Runner): SessionSummary {
  return {
    id: String(pid),
    name: request.name ?? NODE_LOCAL,
    pid,
    command: NODE_LOCAL,
    cwd: request.cwd ?? '~',
    host: LOCAL_HOST,
    state: 'waiting',
    waitingForInput: true,
    exitCode: null,
    startedAt: new Date(startedAt).toISOString(),
    runtimeMs: Date.now() - startedAt,
    agent: null,
    paused: false,
    pauseReason: null,
    title: null,
    memoryLimitMiB: null,
  }
}

/**
 * The `node:local` runners of one server. A runner is no process, so its pid is negative; each script that it is
 * given runs in a session of its own.
 */
export class NodeScripts {
  private readonly runners = new Map<number, Runner>()
  private lastPid = 0

  constructor(
    private readonly reader: SessionReader,
    private readonly onStart: (host: HostId) => Promise<void>,
  ) {}

  open(request: Runner['request'], timeoutMs: number): CallToolResult {
    const runner = { pid: --this.lastPid, request, timeoutMs, startedAt: Date.now() }
    this.runners.set(runner.pid, runner)
    const report: Report = { ...summaryOf(runner), ...NO_OUTPUT }
    return reply(report, [
      `Process started with PID ${runner.pid}`,
      '[Give interact_with_process a whole ES module. Each runs in a new Node process, so nothing carries over.]',
    ])
  }

  list(): SessionSummary[] {
    return [...this.runners.values()].map(summaryOf)
  }

  /** The runner that a pid or a name refers to. */
  find(reference: string | number): Runner | undefined {
    return [...this.runners.values()].find(
      ({ pid, request }) => String(pid) === String(reference) || request.name === reference,
    )
  }

  refuseToRead(reference: string | number): void {
    if (this.find(reference))
      throw new Error(`${NODE_LOCAL} has no output of its own: interact_with_process returns each script's.`)
  }

  close(runner: Runner): SessionSummary {
    this.runners.delete(runner.pid)
    return { ...summaryOf(runner), state: 'exited', waitingForInput: false }
  }

  /** Nobody could come back to a script, so one that is cancelled or runs out of time is ended. */
  async run(runner: Runner, script: string, timeoutMs: number, signal: AbortSignal): Promise<CallToolResult> {
    const asNode = process.versions.electron ? ['/usr/bin/env', 'ELECTRON_RUN_AS_NODE=1'] : []
    const command = [...asNode, process.execPath, '--input-type=module']
    const request = { ...runner.request, name: undefined, command, stdin: script }
    const wait = waitLimit(timeoutMs, signal)
    const { report, isOverdue } = await this.reader
      .runToEnd(request, wait)
      .finally(() => this.onStart(LOCAL_HOST))
    const gaps = describeGaps(report, `pid=${report.id} and since=`).map((note) => `[${note}]`)
    const output = [...(report.lines.length > 0 ? report.lines : ['[No output]']), ...gaps]
    if (report.exitCode === 0 && !isOverdue) return reply(report, output)
    const cause = isOverdue ? `ended after ${wait.timeoutMs} ms` : `exit code ${report.exitCode}`
    return { ...reply(report, [`Execution failed (${cause}):`, ...output]), isError: true }
  }
}
