import { z } from 'zod'
import type { Notice } from '../notice'
import { MAX_INPUT_BYTES } from '../limits'
import type { Settings } from '../settings'
import { call, event, message } from './declare'

export type Readiness =
  | { ok: true; home: string }
  | { ok: false; problem: string; installCommand: string | null }

export const MENUS = ['File', 'Edit', 'View', 'Terminal', 'Arrange', 'Go', 'Help'] as const

const menuItem = z.object({
  id: z.string(),
  title: z.string(),
  menu: z.enum(MENUS),
  /** Items of one section stand together, between separators. */
  section: z.int(),
  accelerator: z.string().optional(),
})
export type MenuItem = z.infer<typeof menuItem>

export const app = {
  /** Checks tmux and connects to it. Call it again to retry. */
  connect: call().returns<Readiness>(),
  /** The renderer is listening: main may now send what it held back. */
  ready: message(),
  quit: call(z.object({ sleepIdle: z.boolean() })).returns(),
  cancelQuit: message(),
  openLink: call(
    z.url({ protocol: /^(https?|mailto)$/, error: 'only http, https and mailto links open' }),
  ).returns(),
  readClipboard: call().returns<string>(),
  writeClipboard: call(z.string().max(MAX_INPUT_BYTES)).returns(),
  setMenu: message(z.array(menuItem).max(500)),
  showMenu: message(z.object({ x: z.int(), y: z.int() })),
  onMenuCommand: event<string>(),
  onNotice: event<Notice>(),
  onOpenFolder: event<string>(),
  onFirstQuit: event(),
  /** The app was launched again, which ends a first quit that is still explaining itself. */
  onQuitCalledOff: event(),
  onWindowVisible: event<boolean>(),
}

export const settings = {
  get: call().returns<Settings>(),
  /** `undefined` restores the default. */
  set: call(z.string(), z.unknown()).returns(),
  openFile: call().returns(),
  onChanged: event<Settings>(),
}
