import { type BrowserWindow, Notification } from 'electron'
import { viewOf } from '../../core/sessions/sessions'
import type { SessionId } from '../../shared/session'
import { labelOf } from '../../shared/session-view'
import type { Service } from '../service'
import { withoutMarkup } from '../watcher/notifications'
import type { DesktopEvents } from './page'
import { bringToFront } from './window'

const asText = (text: string): string => (process.platform === 'linux' ? withoutMarkup(text) : text)

/** Tells the desktop of what happens out of sight, and takes it back once it is dealt with. */
export function sendNotifications(window: BrowserWindow, events: DesktopEvents, service: Service): void {
  const { sessions, clients, attention: list } = service
  // Also keeps each one from being collected, which would lose its click.
  const shown = new Map<SessionId, Notification>()
  let hasExplained = false
  list.on('added', ({ id, kind, text }) => {
    const session = sessions.monitor.get(id)
    // What a script's session asks is the script's to answer, but a pause or a message is for the user.
    if (!session || !(session.record.placed || kind === 'paused' || kind === 'message')) return
    if (list.isInSight(id) || !service.settingsOf(id).desktopNotifications) return
    const notification = new Notification({ title: labelOf(viewOf(session)), body: asText(text) })
    notification.on('click', () => {
      bringToFront(window)
      events.attention.onOpen(id)
    })
    // macOS refuses them from an app that is not signed, or that the user has not allowed.
    notification.on('failed', (_event, reason) => {
      window.flashFrame(true)
      if (hasExplained) return
      hasExplained = true
      clients.notify({
        tone: 'warning',
        title: 'Desktop notifications cannot be shown',
        detail: `The system answered: ${reason}. macOS shows them only for a signed app that is allowed in System Settings. The top bar still lists what needs you.`,
      })
    })
    shown.get(id)?.close()
    shown.set(id, notification)
    notification.show()
  })
  window.on('focus', () => window.flashFrame(false))
  list.on('changed', () => {
    const listed = new Set(list.items.map(({ id }) => id))
    for (const [id, notification] of shown) {
      if (listed.has(id)) continue
      notification.close()
      shown.delete(id)
    }
  })
}
