import type { Page } from '../../shared/output'
import type { SessionId, SessionSummary } from '../../shared/session'
import type { Installation } from '../installation'
import { withoutEcho } from '../output/echo'
import { BEGINNING, encodeSnapshot } from '../output/log'
import type { SessionRequest } from './create'
import { summarize } from './describe'
import type { Input } from './input'
import { recentSession } from './load'
import { type OutputRequest, isLogged, type ReadingState, readOutput } from './reading'
import type { Sessions } from './sessions'
import { type Goal, type Waited, waitFor, type WaitLimit } from './wait'

/** A session's fields, and a page of its output. */
export type Report = SessionSummary & Page

/** How a script reads sessions and waits for them. It remembers how far it has read each. `Sessions.reader` makes one. */
export class SessionReader {
  private readonly installation: Installation

  constructor(
    private readonly sessions: Sessions,
    private readonly state: ReadingState,
  ) {
    this.installation = state.installation
  }

  /** The snapshot at which the next plain read of this session would start; `null` before the first. */
  cursorOf(id: SessionId): string | null {
    return this.state.cursors.get(id)
  }

  async read(id: SessionId, request: OutputRequest): Promise<Page> {
    return readOutput(this.state, await recentSession(this.installation, id), request)
  }

  /** Reports a page. If the request is for new output and there is none, it waits for some first. */
  async readWhenNew(id: SessionId, request: OutputRequest, limit: WaitLimit): Promise<Report> {
    const session = await recentSession(this.installation, id)
    const wantsNew = !request.offset && !request.screen && (await isLogged(this.installation, session))
    const seen = wantsNew
      ? await this.waitFor(id, { for: 'output', since: request.since ?? this.cursorOf(id) }, limit)
      : { session, summary: await summarize(session) }
    // Nobody would see the reply, so the cursor must stay.
    limit.signal?.throwIfAborted()
    return this.report(seen, request)
  }

  waitFor(id: SessionId, goal: Goal, limit: WaitLimit): Promise<Waited> {
    return waitFor(this.installation, id, goal, limit)
  }

  /** The state is taken before the output is read, so that the output is never the older of the two. */
  async report(
    { session, summary }: Pick<Waited, 'session' | 'summary'>,
    request: OutputRequest,
  ): Promise<Report> {
    return { ...summary, ...(await readOutput(this.state, session, request)) }
  }

  /** Starts a session, and reports once it exits, waits for input or runs out of time. Moves no cursor. */
  async startAndWait(request: SessionRequest, limit: WaitLimit): Promise<Report> {
    const { id } = await this.sessions.create(request)
    const waited = await this.waitFor(id, { for: 'input' }, limit)
    return this.report(waited, { since: encodeSnapshot(id, BEGINNING) })
  }

  /** Runs a command to its exit. One that runs out of time, or whose wait is cancelled, is ended. */
  async runToEnd(request: SessionRequest, limit: WaitLimit): Promise<{ report: Report; isOverdue: boolean }> {
    const { id } = await this.sessions.create(request)
    let waited: Waited | undefined
    try {
      waited = await this.waitFor(id, { for: 'exit', outlastsPause: true }, limit)
    } finally {
      if (waited?.outcome !== 'exit') await this.sessions.end(id)
    }
    const isOverdue = waited.outcome !== 'exit'
    if (isOverdue) waited = await this.waitFor(id, { for: 'exit' }, { timeoutMs: 0 })
    return { report: await this.report(waited, { since: encodeSnapshot(id, BEGINNING) }), isOverdue }
  }

  /** Sends input, and reports what followed it once the program waits again, exits or runs out of time. */
  async sendAndWait(id: SessionId, input: Input, limit: WaitLimit): Promise<Report> {
    const { session, before } = await this.sessions.deliver(id, input)
    const waited = await this.waitFor(id, { for: 'input', after: before.position }, limit)
    const reply = await this.report(waited, { since: before.snapshot })
    return 'text' in input
      ? { ...reply, ...withoutEcho(reply, input.text, before.prompt, session.pane.cols) }
      : reply
  }
}
