import { ARRANGING_COMMANDS, SESSION_COMMANDS } from '../../canvas/menus'
import type { CanvasNodeOf, NodeKind } from '../../canvas/node-kind'
import { isReadOnly } from '../../state/link'
import { nameOf, sessionOf, statusOf } from '../../state/sessions'
import { fillOf } from '../../ui/theme'
import { followCaptions } from './Caption'
import { reportView, terminalClosing } from './lifecycle'
import { terminalPainter } from './map-painter'
import { followSizes } from './sizes'
import { TerminalNode } from './TerminalNode'
import { connectViewers, viewerOf } from './viewer'

export const terminalKind: NodeKind<CanvasNodeOf<'terminal'>> = {
  Component: TerminalNode,
  smallestSize: { width: 260, height: 130 },
  titleOf: ({ id }) => `Terminal: ${nameOf(sessionOf(id))}`,
  menu: [
    ['copy', 'paste', 'copyLastOutput', 'find', 'fullOutput', 'clearScrollback'],
    [
      'rename',
      'duplicate',
      'splitRight',
      'splitDown',
      'openFolderInEditor',
      'review',
      'maximize',
      ...ARRANGING_COMMANDS,
    ],
    SESSION_COMMANDS,
    ['close'],
  ],
  map: terminalPainter,
  minimapFill({ id }, theme) {
    const { tone } = statusOf(sessionOf(id))
    return { color: fillOf(theme, tone), opacity: tone === 'muted' ? 0.45 : 0.9 }
  },
  takeKeyboard: (id) => viewerOf(id)?.xterm.focus(),
  closing: terminalClosing,
  start() {
    connectViewers()
    reportView()
    if (!isReadOnly()) followSizes((id, box) => viewerOf(id)?.sizeIn(box))
    followCaptions()
  },
}
