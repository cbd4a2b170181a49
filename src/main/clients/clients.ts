import { EventEmitter } from 'node:events'
import { type Events, eventsOf, serviceContract } from '../../shared/bridge'
import type { ViewReport } from '../../shared/bridge/sessions'
import type { Notice } from '../../shared/notice'
import type { SessionId } from '../../shared/session'
import { Client, type Transport } from './client'

const MOST_HELD_NOTICES = 50

export type Notify = (notice: Notice) => void

/** Every open connection, and what the user can see through all of them together. */
export class Clients extends EventEmitter<{ closed: [Client]; welcomed: [Client]; held: [] }> {
  private readonly open = new Set<Client>()
  private readonly startedAt = Date.now()
  private readonly leftScreenAt = new Map<SessionId, number>()
  /** Notices that came while no client had a screen. The next that has one gets them. */
  heldNotices: Notice[] = []

  /** Raises an event in every client. */
  readonly broadcast: Events = eventsOf(serviceContract, (channel, payload) => {
    for (const { transport } of this.open) transport.send(channel, payload)
  })

  readonly notify: Notify = (notice) => {
    const screens = this.withScreen()
    for (const { events } of screens) events.app.onNotice(notice)
    if (screens.length > 0) return
    const others = this.heldNotices.filter(({ key }) => !key || key !== notice.key)
    this.heldNotices = [...others, notice].slice(-MOST_HELD_NOTICES)
    this.emit('held')
  }

  add(transport: Transport): Client {
    const client = new Client(transport)
    this.open.add(client)
    return client
  }

  close(client: Client): void {
    if (!this.open.delete(client)) return
    this.noteLeaving(client)
    client.close()
    this.emit('closed', client)
  }

  all(): Client[] {
    return [...this.open]
  }

  withScreen(): Client[] {
    return this.all().filter(({ hasScreen }) => hasScreen)
  }

  /** The client now shows the canvas. */
  welcome(client: Client): void {
    client.hasScreen = true
    for (const notice of this.heldNotices.splice(0)) client.events.app.onNotice(notice)
    this.emit('welcomed', client)
  }

  report(client: Client, report: ViewReport): void {
    this.noteLeaving(client)
    client.show(report)
  }

  /** `null` while any client has it on screen. */
  offScreenSince(id: SessionId): number | null {
    return this.some(({ shows }) => shows.onScreen.includes(id))
      ? null
      : (this.leftScreenAt.get(id) ?? this.startedAt)
  }

  some(test: (client: Client) => boolean): boolean {
    return this.all().some(test)
  }

  /** The session has been deleted. */
  forget(id: SessionId): void {
    this.leftScreenAt.delete(id)
    for (const client of this.open) client.forget(id)
  }

  private noteLeaving({ shows }: Client): void {
    const now = Date.now()
    for (const id of shows.onScreen) this.leftScreenAt.set(id, now)
  }
}
