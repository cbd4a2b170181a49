import type { Installation } from '../../core/installation'
import { viewOf } from '../../core/sessions/sessions'
import { isQuestion } from '../../shared/bridge/agents'
import { labelOf } from '../../shared/session-view'
import type { Service } from '../service'

/** Linux notification servers read a body as markup. */
export const withoutMarkup = (text: string): string => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;')

const APPLESCRIPT = [
  'on run argv',
  'display notification (item 2 of argv) with title (item 1 of argv)',
  'end run',
]

/** The command line that shows a desktop notification. The texts are arguments, and never part of a script. */
export function notificationCommand(platform: string, title: string, body: string): string[] {
  if (platform === 'darwin')
    return ['osascript', ...APPLESCRIPT.flatMap((line) => ['-e', line]), '--', title, body]
  // notify-send takes a backslash in the body for the start of an escape.
  return ['notify-send', '--app-name=Tundra', '--', title, withoutMarkup(body).replaceAll('\\', '\\\\')]
}

/** With no window, tells the desktop of a session that is stuck until the user acts, and of a program's message. */
export function notifyWithoutWindow({ local, log }: Installation, service: Service): void {
  const { attention, sessions, settingsOf } = service
  async function show(title: string, body: string): Promise<void> {
    const { code, stderr } = await local.run(notificationCommand(process.platform, title, body))
    if (code !== 0) log.warn(`A desktop notification could not be shown: ${stderr.trim()}`)
  }
  attention.on('added', (item) => {
    const session = sessions.monitor.get(item.id)
    if (!session || !(isQuestion(item) || item.kind === 'message') || attention.isInSight(item.id)) return
    // What a script's session asks is the script's to answer.
    const isForScript = !session.record.placed && (item.kind === 'agent-asks' || item.kind === 'program-asks')
    if (!isForScript && settingsOf(item.id).desktopNotifications)
      show(labelOf(viewOf(session)), item.text).catch(log.warn)
  })
}
