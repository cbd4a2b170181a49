// `window.tundra` for a browser: the service's calls over the socket, and what a page can do in place of the desktop's.
import { type Bridge, mapContracts, serviceContract } from '../../shared/bridge'
import { whyClosed } from '../../shared/bridge/browser'
import { desktopContract } from '../../shared/bridge/desktop'
import { messageOf } from '../../shared/errors'
import type { Notice } from '../../shared/notice'
import type { SessionId } from '../../shared/session'
import type { SessionChanges } from '../../shared/session-view'
import { isTerminalReport } from '../../shared/terminal-reports'
import { isReadOnly } from '../state/link'
import type { ServiceSocket } from './socket'

/** These say how things stand with the page, so a new connection is told the last of each. */
const STANDING = ['terminal.setColors', 'terminal.report', 'workspaces.reportView', 'app.ready']

type Listener = (payload: never) => void

async function pasteFromClipboard(): Promise<void> {
  const [target, clipboardData] = [document.activeElement, new DataTransfer()]
  clipboardData.setData('text/plain', await navigator.clipboard.readText())
  target?.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }))
}

export class BrowserBridge {
  readonly tundra: Bridge
  private readonly listeners = new Map<string, Set<Listener>>()
  private readonly standing = new Map<string, unknown[]>()
  private readonly viewed = new Set<SessionId>()
  private readonly sessions = new Set<SessionId>()

  private readonly inPage: Record<string, (...args: never[]) => unknown> = {
    'app.openLink': async (url: string) => /^(https?|mailto):/i.test(url) && open(url, '_blank', 'noopener'),
    'app.readClipboard': () => navigator.clipboard.readText(),
    'app.writeClipboard': (text: string) => navigator.clipboard.writeText(text),
    'app.paste': () => pasteFromClipboard().catch((error: unknown) => this.warn('Nothing was pasted', error)),
    // A terminal has one size, which a browser's font must not change by being looked at.
    'workspaces.storeCell': async () => false,
    'sessions.list': async () => {
      const all = (await this.call('sessions.list', [])) as SessionChanges['updated']
      for (const { id } of all) this.sessions.add(id)
      return all
    },
  }

  constructor(private readonly socket: () => ServiceSocket) {
    const areas = mapContracts([serviceContract, desktopContract], ({ kind }, channel) => {
      if (kind === 'event') return (listener: Listener) => this.subscribe(channel, listener)
      return (
        this.inPage[channel] ??
        ((...args: unknown[]) => (kind === 'call' ? this.call(channel, args) : this.tell(channel, args)))
      )
    })
    const tundra = (this.tundra = { ...areas, files: { pathOf: () => '' } } as unknown as Bridge)
    document.addEventListener('visibilitychange', () => this.raise('app.onWindowVisible', !document.hidden))
    tundra.terminal.onRelease((id) => this.viewed.delete(id))
    tundra.sessions.onChanged(({ updated, removed }) => {
      for (const { id } of updated) this.sessions.add(id)
      for (const id of removed) this.sessions.delete(id)
    })
  }

  raise(channel: string, payload: unknown): void {
    for (const listener of this.listeners.get(channel) ?? []) listener(payload as never)
  }

  /** After a lost link: tells the new connection what the page shows, and gives the page what it has missed. */
  async catchUp(): Promise<void> {
    const { tundra } = this
    await tundra.app.connect()
    for (const [channel, args] of this.standing) this.tell(channel, args)
    for (const id of this.viewed) tundra.terminal.view(id, { hasContents: false })
    const known = [...this.sessions]
    await Promise.all([
      tundra.sessions.list().then((updated) => {
        const removed = known.filter((id) => !updated.some((session) => session.id === id))
        this.raise('sessions.onChanged', { updated, removed })
      }),
      tundra.settings.get().then((settings) => this.raise('settings.onChanged', settings)),
      tundra.attention.list().then((items) => this.raise('attention.onChanged', items)),
      tundra.tasks.list().then((tasks) => this.raise('tasks.onChanged', tasks)),
    ])
  }

  private subscribe(channel: string, listener: Listener): () => void {
    const all = this.listeners.get(channel) ?? new Set()
    this.listeners.set(channel, all.add(listener))
    return () => void all.delete(listener)
  }

  private requireOpen(channel: string): void {
    const refusal = whyClosed(channel, { readOnly: isReadOnly() })
    if (refusal) throw new Error(refusal)
  }

  private async call(channel: string, args: unknown[]): Promise<unknown> {
    this.requireOpen(channel)
    return this.socket().call(channel, args)
  }

  private tell(channel: string, args: unknown[]): void {
    if (STANDING.includes(channel)) this.standing.set(channel, args)
    if (channel === 'terminal.view') this.viewed.add(args[0] as SessionId)
    if (channel === 'terminal.forget') this.viewed.delete(args[0] as SessionId)
    try {
      this.requireOpen(channel)
      this.socket().send({ call: channel, args })
    } catch (error) {
      // Any other message is the desktop's own, or is made good by `catchUp`.
      if (channel === 'terminal.write' && !isTerminalReport(String(args[1])))
        this.warn('What you typed was not sent', error)
    }
  }

  private warn(title: string, error: unknown): void {
    this.raise('app.onNotice', {
      key: 'input',
      tone: 'warning',
      title,
      detail: messageOf(error),
    } satisfies Notice)
  }
}
