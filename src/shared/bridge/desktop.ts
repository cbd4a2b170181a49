import { z } from 'zod'
import { MAX_INPUT_BYTES } from '../limits'
import type { Scheme } from '../schemes'
import { type SessionId, sessionId } from '../session'
import { cameraSchema, type Workspace, workspaceId, workspaceSchema } from '../workspace'
import { call, event, message } from './declare'
import { cellSchema } from './workspaces'

export const MENUS = ['File', 'Edit', 'View', 'Terminal', 'Task', 'Arrange', 'Go', 'Help'] as const

const menuItem = z.object({
  id: z.string(),
  title: z.string(),
  menu: z.enum(MENUS),
  /** Items of one section stand together, between separators. */
  section: z.int(),
  accelerator: z.string().optional(),
})
export type MenuItem = z.infer<typeof menuItem>

/** What only a window on the desktop can do. The page finds each in the same area as the service's calls. */
export const desktopContract = {
  app: {
    quit: call(z.object({ sleepIdle: z.boolean() })).returns(),
    cancelQuit: message(),
    openLink: call(
      z.url({ protocol: /^(https?|mailto)$/, error: 'only http, https and mailto links open' }),
    ).returns(),
    readClipboard: call().returns<string>(),
    /** Raises a paste event where the keyboard is, which also carries the clipboard's images and files. */
    paste: message(),
    writeClipboard: call(z.string().max(MAX_INPUT_BYTES)).returns(),
    setMenu: message(z.array(menuItem).max(500)),
    showMenu: message(z.object({ x: z.int(), y: z.int() })),
    onMenuCommand: event<string>(),
    onOpenFolder: event<string>(),
    onFirstQuit: event(),
    /** The app was launched again, which ends a first quit that is still explaining itself. */
    onQuitCalledOff: event(),
    onWindowVisible: event<boolean>(),
  },
  settings: {
    openFile: call().returns(),
    /** Asks for an iTerm2 or a Ghostty file, and adds its scheme to the settings. `null` if the user cancelled. */
    importScheme: call().returns<{ name: string; scheme: Scheme } | null>(),
  },
  output: {
    /** Asks where to save the whole log, as plain text. False if the user cancelled. */
    save: call(sessionId).returns<boolean>(),
  },
  workspaces: {
    /** The camera that this workspace opens with next time. Other clients keep their own. */
    storeCamera: message(workspaceId, cameraSchema),
    /** The size of a character in this workspace. Gives true if its terminals were last shown with another. */
    storeCell: call(workspaceId, cellSchema).returns<boolean>(),
    /** Asks where to save it. False if the user cancelled. */
    exportToFile: call(workspaceSchema).returns<boolean>(),
    /** Asks for a file. Its terminals come back asleep, and no command runs. */
    importFromFile: call().returns<Workspace | null>(),
  },
  attention: {
    /** The user clicked a notification. */
    onOpen: event<SessionId>(),
  },
}
