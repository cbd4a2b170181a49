import type { CanvasNode } from '../state/layout-patches'
import { useView } from '../state/selection'
import { SEPARATOR } from './MenuEntries'

const ARRANGING = ['color', 'newGroup', 'moveToWorkspace']
const RESTING = ['hibernate', 'sleep', 'wake', 'useShell', 'pin', 'unpin']

/** Command ids, in sections. Those that do not apply at the moment are left out of the menu. */
const MENUS = {
  ground: [
    ['newTerminal', 'newLocalTerminal', 'newRemoteTerminal', 'newAgent', 'newNote', 'newGroup'],
    ['selectAll', 'tidy', 'zoomToFit'],
    ['palette'],
  ],
  terminal: [
    ['copy', 'paste', 'copyLastOutput', 'find', 'fullOutput'],
    ['rename', 'duplicate', 'maximize', ...ARRANGING],
    RESTING,
    ['close'],
  ],
  note: [['rename', ...ARRANGING], ['close']],
  group: [['rename', 'color', 'tidy', 'moveToWorkspace'], ['broadcast', ...RESTING], ['close']],
  several: [['broadcast', 'stopBroadcast', 'tidy', 'zoomToSelection', ...ARRANGING], RESTING, ['close']],
}

export function contextMenuFor(node: CanvasNode | undefined): string[] {
  const kind = useView.getState().selected.length > 1 ? 'several' : (node?.kind ?? 'ground')
  return MENUS[kind].flatMap((section) => [SEPARATOR, ...section]).slice(1)
}
