import { type BrowserWindow, ipcMain, type IpcMainInvokeEvent } from 'electron'
import { type Events, type Handlers, mapContract } from '../../shared/bridge'
import type { Answer } from '../../shared/bridge/declare'
import { messageOf } from '../../shared/errors'
import { logProblem } from '../app/log'

type UntypedHandlers = Record<string, Record<string, (...args: unknown[]) => unknown>>

/** Answers the bridge. A handler runs only for our own page, and only with arguments that the contract accepts. */
export function serveBridge(window: BrowserWindow, handlers: Handlers): void {
  mapContract((member, area, name) => {
    if (member.kind === 'event') return
    const channel = `${area}.${name}`
    const handler = (handlers as unknown as UntypedHandlers)[area]![name]!

    const answer = async ({ sender }: Pick<IpcMainInvokeEvent, 'sender'>, args: unknown): Promise<Answer> => {
      try {
        if (!window.isDestroyed() && sender !== window.webContents) throw new Error('Unknown sender')
        const parsed = member.arguments.safeParse(args)
        if (!parsed.success) throw new Error(`Bad argument to ${channel}: ${parsed.error.issues[0]?.message}`)
        return { ok: true, value: await handler(...(parsed.data as unknown[])) }
      } catch (error) {
        logProblem(channel, messageOf(error))
        return { ok: false, message: messageOf(error) }
      }
    }
    if (member.kind === 'call') ipcMain.handle(channel, answer)
    else ipcMain.on(channel, (event, args) => void answer(event, args))
  })
}

export function bridgeEvents(window: BrowserWindow): Events {
  return mapContract((_member, area, name) => (payload: unknown) => {
    if (!window.isDestroyed() && !window.webContents.isCrashed())
      window.webContents.send(`${area}.${name}`, payload)
  }) as unknown as Events
}
