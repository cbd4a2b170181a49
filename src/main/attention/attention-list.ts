import { EventEmitter } from 'node:events'
import { isDeepStrictEqual } from 'node:util'
import type { Log } from '../../core/diagnostics/log'
import { LONGEST_NOTIFICATION } from '../../core/output/notifications'
import { readWords, type Sessions } from '../../core/sessions/sessions'
import { logUnlessAway } from '../../core/tmux/errors'
import { type AttentionItem, isQuestion } from '../../shared/bridge/agents'
import { boundedLine } from '../../shared/one-line'
import type { SessionId } from '../../shared/session'
import type { SessionView } from '../../shared/session-view'
import type { Clients } from '../clients/clients'
import {
  commandEnding,
  isOfAgent,
  type Need,
  newsOf,
  questionOf,
  type Seen,
  seenOf,
  withoutWords,
  withWords,
} from './attention-rules'

/** Sessions are looked at once a second, so what comes this soon after a key is the answer to that key. */
const ECHO_MS = 2500
/** For this long a program's message outranks other news of its terminal, and a further one is not announced. */
const MESSAGE_MS = 10_000
/** tmux dates output in whole seconds, and an agent draws its dialog a moment after it has reported it. */
const DRAWING_MS = 2500

interface Parts {
  sessions: Sessions
  clients: Clients
  log: Log
  lastTypedAt: (id: SessionId) => number | null
}

/** What one service leaves for the next. Questions are not in it, since the sessions still show those. */
export interface KeptAttention {
  news: AttentionItem[]
  seen: Record<SessionId, Seen>
}

/** Whatever needs the user: at most one question and one piece of news for each session. */
export class AttentionList extends EventEmitter<{ added: [AttentionItem]; changed: [] }> {
  private readonly seen = new Map<SessionId, Seen>()
  /** What the last service left of the sessions that this one has not looked at yet. */
  private readonly inherited = new Map<SessionId, { seen: Seen; news?: AttentionItem }>()
  private readonly questions = new Map<SessionId, AttentionItem>()
  private readonly news = new Map<SessionId, AttentionItem>()
  /** The terminals whose message came while the user was in them. Nothing there shows it, so it stays for now. */
  private readonly toldWhileWatched = new Set<SessionId>()
  private readonly announcedAt = new Map<SessionId, number>()
  private readonly screenReadAt = new Map<SessionId, number>()

  constructor(private readonly parts: Parts) {
    super()
    parts.sessions.monitor.on('changed', ({ updated, removed }) => {
      for (const view of updated) this.look(view)
      for (const id of removed) {
        for (const kept of [this.seen, this.toldWhileWatched, this.announcedAt, this.screenReadAt])
          kept.delete(id)
        this.drop(this.questions, id)
        this.drop(this.news, id)
      }
    })
    parts.sessions.monitor.on('refreshed', () => {
      if (this.inherited.size > 0) this.forgetDeleted()
      for (const id of this.toldWhileWatched)
        if (!this.isWatched(id) || (parts.lastTypedAt(id) ?? 0) > (this.news.get(id)?.at ?? 0))
          this.toldWhileWatched.delete(id)
      for (const id of this.news.keys())
        if (this.isWatched(id) && !this.toldWhileWatched.has(id)) this.drop(this.news, id)
      for (const item of [...this.questions.values(), ...this.news.values()].filter(isOfAgent)) {
        const printedAt = parts.sessions.monitor.get(item.id)?.pane?.lastOutputAt ?? -Infinity
        if ((this.screenReadAt.get(item.id) ?? 0) < printedAt + DRAWING_MS) void this.addWords(item)
      }
    })
  }

  get items(): AttentionItem[] {
    const news = [...this.news.values()].filter(({ id }) => !this.questions.has(id))
    const questions = [...this.questions.values()].map((question) => {
      const { kind, text } = this.news.get(question.id) ?? {}
      return kind === 'message' ? { ...question, text: `${question.text} · ${text}` } : question
    })
    return [...questions, ...news]
  }

  get kept(): KeptAttention {
    const inherited = [...this.inherited]
    return {
      news: [...this.news.values(), ...inherited.flatMap(([, { news }]) => news ?? [])].map(withoutWords),
      seen: Object.fromEntries([...this.seen, ...inherited.map(([id, { seen }]) => [id, seen] as const)]),
    }
  }

  /** Call it before the first poll. What happened between the two services then becomes news too. */
  restore({ news, seen }: KeptAttention): void {
    for (const [id, last] of Object.entries(seen))
      this.inherited.set(id, { seen: last, news: news.find((item) => item.id === id) })
  }

  /** Lists what a program has to say, in place of the terminal's earlier news. */
  addMessage(id: SessionId, text: string): void {
    const item: AttentionItem = {
      id,
      kind: 'message',
      text: boundedLine(text, LONGEST_NOTIFICATION),
      at: Date.now(),
    }
    const isRepeat = this.news.has(id) && item.at - (this.announcedAt.get(id) ?? 0) < MESSAGE_MS
    if (this.isWatched(id)) this.toldWhileWatched.add(id)
    this.news.set(id, item)
    if (!isRepeat) {
      this.announcedAt.set(id, item.at)
      this.emit('added', item)
    }
    this.emit('changed')
  }

  clearNews(): void {
    this.news.clear()
    this.emit('changed')
  }

  isInSight(id: SessionId): boolean {
    return this.parts.clients.some((client) => client.hasInSight(id))
  }

  private forgetDeleted(): void {
    const records = this.parts.sessions.monitor.records()
    for (const id of this.inherited.keys())
      if (!records.some((record) => record.id === id)) this.inherited.delete(id)
  }

  private hasFreshMessage(id: SessionId): boolean {
    const news = this.news.get(id)
    return news?.kind === 'message' && Date.now() - news.at < MESSAGE_MS
  }

  private isWatched(id: SessionId): boolean {
    return this.parts.clients.some((client) => client.shows.focused === id && client.hasInSight(id))
  }

  /** Whether this is a bell or a clean finish that the user's own key brought about. */
  private isEcho(id: SessionId, { kind }: Need, at: number): boolean {
    const sinceKey = at - (this.parts.lastTypedAt(id) ?? 0)
    return (kind === 'bell' || kind === 'finished') && Math.abs(sinceKey) < ECHO_MS
  }

  private look(view: SessionView): void {
    const { id } = view
    const isKnown = this.seen.has(id)
    const inherited = this.inherited.get(id)
    const before = this.seen.get(id) ?? inherited?.seen
    this.inherited.delete(id)
    // A paused shell counts as running, and its return to the prompt would pass for the end of a command.
    this.seen.set(id, view.paused && before ? { ...seenOf(view), state: before.state } : seenOf(view))
    if (inherited?.news) {
      this.news.set(id, inherited.news)
      this.emit('changed')
    }
    // Its terminal has been closed, so there is nothing left to go to.
    if (view.state === 'exited' && view.runsShell && !view.placed) this.drop(this.news, id)
    const [question, listed] = [questionOf(view), this.questions.get(id)]
    if (!question) this.drop(this.questions, id)
    else if (isOfAgent(question) ? question.kind !== listed?.kind : question.text !== listed?.text)
      this.add(id, question, isKnown)
    if (!before) return

    if (view.agent?.status === 'working' && before.agentStatus !== 'working' && !this.hasFreshMessage(id))
      this.drop(this.news, id)
    const news = newsOf(before, view)
    // A bell says less than whatever else is listed.
    const isRedundant = news?.kind === 'bell' && (question !== null || this.news.has(id))
    if (news && !isRedundant && !this.isEcho(id, news, Date.now())) this.add(id, news)
    if (view.state === 'idle' && ['running', 'waiting'].includes(before.state))
      this.addEnding(id).catch(this.parts.log.warn)
  }

  private async addEnding(id: SessionId): Promise<void> {
    const { sessions } = this.parts
    const shell = await sessions.shellState(sessions.monitor.require(id))
    const ending = shell && commandEnding(shell)
    if (ending && !this.isEcho(id, ending, shell.commandEndedAt ?? 0)) this.add(id, ending)
  }

  private add(id: SessionId, need: Need, isNew = true): void {
    const item = { id, ...need, at: Date.now() }
    if (!isQuestion(item) && (this.isWatched(id) || this.hasFreshMessage(id))) return
    const list = isQuestion(item) ? this.questions : this.news
    // A question that only changes its text, as with a countdown, is announced once.
    const isAnnounced = isQuestion(item) && list.get(id)?.kind === item.kind
    list.set(id, item)
    const announce = (told: AttentionItem | null): unknown =>
      told && isNew && !isAnnounced && this.emit('added', told)
    if (isOfAgent(item)) void this.addWords(item).then(announce)
    else announce(item)
    this.emit('changed')
  }

  /** Gives the item with what the agent's screen says, or `null` if it has left the list meanwhile. */
  private async addWords(item: AttentionItem): Promise<AttentionItem | null> {
    const { sessions, log } = this.parts
    const session = sessions.monitor.get(item.id)
    this.screenReadAt.set(item.id, Date.now())
    const words =
      session && (await readWords(session).catch(logUnlessAway(log, 'An agent’s screen could not be read')))
    const list = isQuestion(item) ? this.questions : this.news
    const listed = list.get(item.id)
    if (listed?.at !== item.at || listed.kind !== item.kind) return null
    const told = words ? withWords(listed, words) : listed
    list.set(item.id, told)
    if (!isDeepStrictEqual(told, listed)) this.emit('changed')
    return told
  }

  private drop(list: Map<SessionId, AttentionItem>, id: SessionId): void {
    if (list.delete(id)) this.emit('changed')
  }
}
