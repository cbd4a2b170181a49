import { nativeTheme } from 'electron'
import type { Services } from '../services'

/** Passes main's changes to the page, and the window's changes to main. */
export function relayChanges({
  connections,
  window,
  events,
  outbox,
  settings,
  monitor,
  memory,
  viewers,
  presence,
}: Services): void {
  nativeTheme.themeSource = settings.value.theme
  settings.on('changed', (value) => {
    nativeTheme.themeSource = value.theme
    events.settings.onChanged(value)
    // Applies the settings for logs.
    for (const host of connections.connectedHosts()) monitor.tidy(host)
  })
  memory.on('sample', events.sessionMemory.onSample)
  monitor.on('changed', (changes) => {
    events.sessions.onChanged(changes)
    for (const id of changes.removed) presence.forget(id)
  })

  const losePage = (): void => {
    outbox.close()
    viewers.forgetAll()
  }
  window.webContents.on('did-navigate', losePage).on('render-process-gone', losePage)

  const show = (): void => events.app.onWindowVisible(true)
  const hide = (): void => events.app.onWindowVisible(false)
  window.on('show', show).on('restore', show).on('hide', hide).on('minimize', hide)
}
