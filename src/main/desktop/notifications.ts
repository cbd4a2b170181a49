import { type BrowserWindow, Notification } from 'electron'
import type { SessionId } from '../../shared/session'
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
    // What a script's session asks is the script's to answer, but a pause is the user's.
    if (!session || (!session.record.placed && kind !== 'paused')) return
    if (list.isInSight(id) || !service.settingsOf(id).desktopNotifications) return
    const notification = new Notification({ title: session.summary.name, body: asText(text) })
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
