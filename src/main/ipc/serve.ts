import { type BrowserWindow, ipcMain, type IpcMainInvokeEvent } from 'electron'
import { type Events, type Handlers, mapContract } from '../../shared/bridge'
import type { Answer } from '../../shared/bridge/declare'
import { messageOf } from '../../shared/errors'
import { logProblem } from '../app/log'

type UntypedHandlers = Record<string, Record<string, (...args: unknown[]) => unknown>>

/** How the user is told that a one-way message failed. */
const FAILURE_TITLES: Record<string, string> = {
  'workspaces.save': 'The layout could not be saved',
  'terminal.write': 'What you typed was not sent',
  'terminal.view': 'The terminal could not be shown',
  'remote.answer': 'Your answer was not sent',
}

/** Answers the bridge. A handler runs only for our own page, and only with arguments that the contract accepts. */
export function serveBridge(window: BrowserWindow, handlers: Handlers): void {
  const events = bridgeEvents(window)
  mapContract((member, area, name) => {
    if (member.kind === 'event') return
    const channel = `${area}.${name}`
    const handler = (handlers as unknown as UntypedHandlers)[area]![name]!

    const answer = async ({ sender }: Pick<IpcMainInvokeEvent, 'sender'>, args: unknown): Promise<Answer> => {
      try {
        if (!window.isDestroyed() && sender !== window.webContents) throw new Error('Unknown sender')
        const parsed = member.arguments.safeParse(args)
        if (!parsed.success) {
          const { message, path } = parsed.error.issues[0]!
          const where = path.length > 1 ? ` (at ${path.slice(1).join('.')})` : ''
          throw new Error(`Bad argument to ${channel}: ${message}${where}`)
        }
        return { ok: true, value: await handler(...(parsed.data as unknown[])) }
      } catch (error) {
        logProblem(channel, messageOf(error))
        return { ok: false, message: messageOf(error) }
      }
    }
    if (member.kind === 'call') return ipcMain.handle(channel, answer)
    // Nobody waits for the outcome of a message, so a failure has to be shown from here.
    ipcMain.on(channel, async (event, args) => {
      const outcome = await answer(event, args)
      const title = FAILURE_TITLES[channel] ?? 'Something did not work'
      if (!outcome.ok) events.app.onNotice({ key: channel, tone: 'error', title, detail: outcome.message })
    })
  })
}

export function bridgeEvents(window: BrowserWindow): Events {
  return mapContract((_member, area, name) => (payload: unknown) => {
    if (!window.isDestroyed() && !window.webContents.isCrashed())
      window.webContents.send(`${area}.${name}`, payload)
  }) as unknown as Events
}
