import type { CanvasNode } from '../state/layout-patches'
import { useView } from '../state/selection'
import { SEPARATOR } from './MenuEntries'
import { kindOf } from './node-kind'

export const ARRANGING_COMMANDS = ['color', 'newGroup', 'moveToWorkspace']
export const SESSION_COMMANDS = ['hibernate', 'sleep', 'wake', 'useShell', 'pin', 'unpin']

const GROUND_MENU = [
  ['newTerminal', 'newLocalTerminal', 'newRemoteTerminal', 'newAgent', 'newNote', 'newGroup'],
  ['selectAll', 'tidy', 'zoomToFit'],
  ['palette'],
]
const MENU_FOR_SEVERAL = [
  ['broadcast', 'stopBroadcast', 'tidy', 'zoomToSelection', ...ARRANGING_COMMANDS],
  SESSION_COMMANDS,
  ['close'],
]

/** The command ids and separators for a right-click on this node, or on the ground. */
export function contextMenuFor(node: CanvasNode | undefined): string[] {
  const isSeveral = useView.getState().selected.length > 1
  const sections = isSeveral ? MENU_FOR_SEVERAL : node ? kindOf(node).menu : GROUND_MENU
  return sections.flatMap((section) => [SEPARATOR, ...section]).slice(1)
}
