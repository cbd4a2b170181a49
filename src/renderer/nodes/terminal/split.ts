import { halvesOf } from '../../../shared/placing'
import type { SessionId } from '../../../shared/session'
import { reveal } from '../../canvas/navigate'
import { kindOf } from '../../canvas/node-kind'
import { edit, nodeOf } from '../../state/layout'
import { useSelection } from '../../state/selection'
import { sessionOf } from '../../state/sessions'
import { showNotice } from '../../ui/notices'
import { openTerminal, terminalNodeFor } from './lifecycle'

/** Gives half of a terminal's box to a new terminal in the same folder, as one step of undo. */
export async function splitTerminal(id: SessionId, direction: 'right' | 'down'): Promise<void> {
  const [node, session] = [nodeOf(id), sessionOf(id)]
  if (!node || !session) return
  const [, { width, height }] = halvesOf(node, direction)
  const { smallestSize } = kindOf(node)
  if (direction === 'right' ? width < smallestSize.width : height < smallestSize.height) {
    const title = `This terminal is too ${direction === 'right' ? 'narrow' : 'short'} to split`
    return showNotice({ key: 'split', tone: 'info', title, detail: 'Make it larger first.' })
  }
  // A maximised terminal would hide the other half.
  useSelection.setState({ maximized: null })
  const added = await openTerminal({ host: session.host, inFolderOf: id }, { width, height }, (created) => {
    const fresh = terminalNodeFor(created, node)
    // The terminal may have been moved, split or closed while the session started.
    const now = nodeOf(id)
    if (now?.workspace !== fresh.workspace) return edit({ [fresh.id]: fresh })
    const [kept, given] = halvesOf(now, direction)
    edit({ [id]: kept, [fresh.id]: { ...fresh, ...given, color: now.color } })
  })
  const half = nodeOf(added)
  if (half) reveal(half)
}
