import { type Events, eventsOf, serviceContract } from '../../shared/bridge'
import type { Answer } from '../../shared/bridge/declare'
import type { ViewReport } from '../../shared/bridge/sessions'
import type { SessionId } from '../../shared/session'

/** The memory of the process that holds a client's xterms. `null` when it cannot be measured. */
export interface ViewerMemory {
  measure(): Promise<number | null>
  /** Collects garbage now, which an idle page might not do for minutes, and measures. */
  collect(): Promise<number | null>
}

/** How the service reaches one client. */
export interface Transport {
  /** Must neither throw nor wait. */
  send: (channel: string, payload: unknown) => void
  /** Whether the user is looking at it, rather than at another window. */
  isFocused?: () => boolean
  memory?: ViewerMemory
  /** Set for a page in a browser, whose user may be far from this machine. */
  browser?: { readOnly: boolean }
}

/** One client's line to the service. */
export interface Line {
  readonly client: Client
  /** Answers one call or message. It never rejects. */
  readonly call: (channel: string, args: unknown) => Promise<Answer>
  close(): void
}

const NOTHING: ViewReport = { live: [], onScreen: [], selected: [], focused: null }

/** One connection to the service: a page in the app's window, or a program on the socket. */
export class Client {
  readonly events: Events
  /** What it last reported to be showing. */
  shows = NOTHING
  /** It has said that it shows the canvas and listens for notices, which a command never does. */
  hasScreen = false
  private readonly openedAt = Date.now()
  private readonly leftLiveAt = new Map<SessionId, number>()
  private readonly closing = new AbortController()
  private search = new AbortController()

  constructor(readonly transport: Transport) {
    this.events = eventsOf(serviceContract, (channel, payload) => {
      if (!this.closed.aborted) transport.send(channel, payload)
    })
  }

  get closed(): AbortSignal {
    return this.closing.signal
  }

  /** Since when it has not shown this terminal live; `null` while it does. */
  parkedSince(id: SessionId): number | null {
    return this.shows.live.includes(id) ? null : (this.leftLiveAt.get(id) ?? this.openedAt)
  }

  /** Whether the user has this terminal before their eyes. */
  hasInSight(id: SessionId): boolean {
    return this.shows.onScreen.includes(id) && (this.transport.isFocused?.() ?? true)
  }

  show(report: ViewReport): void {
    const now = Date.now()
    for (const id of this.shows.live) this.leftLiveAt.set(id, now)
    // News leaves the list once its terminal has had the focus, which a read-only device must not bring about.
    this.shows = this.transport.browser?.readOnly ? { ...report, focused: null } : report
  }

  forget(id: SessionId): void {
    this.leftLiveAt.delete(id)
  }

  /** A client has one search at a time. This cancels it, and gives the signal for the next. */
  nextSearch(): AbortSignal {
    this.search.abort()
    return (this.search = new AbortController()).signal
  }

  close(): void {
    this.search.abort()
    this.closing.abort()
  }
}
