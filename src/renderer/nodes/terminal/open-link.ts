import type { Place, TerminalEditor } from '../../../shared/bridge/links'
import { type HostId, LOCAL_HOST, type SessionId } from '../../../shared/session'
import { closeNodes } from '../../canvas/edits'
import { chooseNode } from '../../canvas/node-kind'
import { tundra } from '../../state/bridge'
import type { Section } from '../../state/commands'
import { nodeOf } from '../../state/layout'
import { currentTerminal, useSelection } from '../../state/selection'
import { sessionOf, useSessions } from '../../state/sessions'
import { attempt } from '../../ui/notices'
import { newTerminal } from './lifecycle'

/** A server prints these when it listens on every address. Browsers refuse them. */
const EVERY_ADDRESS = ['0.0.0.0', '[::]']
const LOOPBACK = ['localhost', '127.0.0.1', '[::1]']

/** Opens a URL that a terminal showed in the user's browser. */
export async function openUrl(id: SessionId, text: string): Promise<void> {
  const url = URL.parse(text)
  if (!url) throw new Error(`${text} is not a valid address.`)
  if (!/^(https?|mailto):$/.test(url.protocol))
    throw new Error(`This is a ${url.protocol} link, and only http, https, mailto and file links open.`)
  if (EVERY_ADDRESS.includes(url.hostname)) url.hostname = 'localhost'
  // In a remote terminal, these name the host and not this machine.
  if (LOOPBACK.includes(url.hostname) && (sessionOf(id)?.host ?? LOCAL_HOST) !== LOCAL_HOST) {
    const port = Number(url.port) || (url.protocol === 'https:' ? 443 : 80)
    const forwarded = new URL(await tundra.captions.portUrl(id, port))
    Object.assign(url, { hostname: forwarded.hostname, port: forwarded.port || '80' })
  }
  await tundra.app.openLink(url.href)
}

/** An editor that ends well takes its terminal along, and the keyboard returns to where the link was. */
function closeAfterEditing(editor: SessionId, origin: string): void {
  const stop = useSessions.subscribe(({ byId }) => {
    const session = byId[editor]
    if (session && session.state !== 'exited') return
    stop()
    if (session?.exitCode !== 0) return
    const node = nodeOf(origin)
    if (useSelection.getState().focused === editor && node) chooseNode(node)
    attempt('The editor’s terminal was not closed', () => closeNodes([editor]))
  })
}

/** Opens a file or folder of a terminal's host in the user's editor, which may be a new terminal beside it. */
export async function openInEditor(id: SessionId, place: Place): Promise<void> {
  await runEditor(await tundra.links.edit(id, place), sessionOf(id)?.host, id)
}

/** Starts an editor that needs a terminal, beside the node that asked for it. */
export async function runEditor(
  editor: TerminalEditor | null,
  host: HostId | undefined,
  origin: string,
): Promise<void> {
  const node = nodeOf(origin)
  if (!editor) return
  // A maximised terminal would hide the new one.
  useSelection.setState({ maximized: null })
  if (node) chooseNode(node)
  closeAfterEditing(await newTerminal({ ...editor, host }, node), origin)
}

export const editorCommands: Section = {
  menu: 'Terminal',
  commands: [
    {
      id: 'openFolderInEditor',
      title: 'Open folder in editor',
      keywords: 'code cursor zed jetbrains vim',
      when: () => sessionOf(currentTerminal() ?? ''),
      run: () => openInEditor(currentTerminal()!, { path: sessionOf(currentTerminal()!)!.cwd }),
    },
  ],
}
