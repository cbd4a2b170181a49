import type { Point } from '../../shared/geometry'
import { isMac } from '../state/bridge'
import { destination } from '../state/camera'
import type { Command, Section } from '../state/commands'
import { nodeOf, shownNodes } from '../state/layout'
import { isBrowser } from '../state/link'
import { select, selectedNodes, useSelection } from '../state/selection'
import { panBy } from './keyboard'
import { goToNeighbour, goToNode, zoomTo, zoomToFit } from './navigate'

const ZOOM_STEPS = [0.05, 0.1, 0.15, 0.25, 0.35, 0.5, 0.75, 1, 1.25, 1.5, 2]
const DIRECTIONS: [name: string, direction: Point][] = [
  ['Left', { x: -1, y: 0 }],
  ['Right', { x: 1, y: 0 }],
  ['Up', { x: 0, y: -1 }],
  ['Down', { x: 0, y: 1 }],
]

/** On macOS, Cmd with an arrow moves the cursor in the shell's line, so these shortcuts add Option. */
const [FOCUS_KEYS, PAN_KEYS] = isMac && !isBrowser() ? ['Mod+Alt', 'Mod+Alt+Shift'] : ['Mod', 'Mod+Alt']

const isOnCanvas = (): boolean => useSelection.getState().maximized === null
const onCanvas = (commands: Command[]): Command[] =>
  commands.map((command) => ({ when: isOnCanvas, ...command }))
const previous = (): string => useSelection.getState().previous ?? ''

export const canvasCommands: Section[] = [
  {
    menu: 'View',
    commands: onCanvas([
      {
        id: 'zoomIn',
        title: 'Zoom in',
        keys: 'Mod+=',
        run: () => zoomTo(ZOOM_STEPS.find((zoom) => zoom > destination().zoom * 1.02) ?? 2),
      },
      {
        id: 'zoomOut',
        title: 'Zoom out',
        keys: 'Mod+-',
        run: () => zoomTo(ZOOM_STEPS.findLast((zoom) => zoom < destination().zoom / 1.02) ?? 0),
      },
      { id: 'zoomReset', title: 'Zoom to 100%', keys: 'Mod+0', run: () => zoomTo(1) },
      { id: 'zoomToFit', title: 'Zoom to fit', keys: 'Mod+1', run: () => zoomToFit(shownNodes()) },
      {
        id: 'zoomToSelection',
        title: 'Zoom to selection',
        keys: 'Mod+3',
        run: () => zoomToFit(selectedNodes()),
      },
    ]),
  },
  {
    menu: 'View',
    commands: onCanvas(
      DIRECTIONS.map(([name, direction]) => ({
        id: `pan${name}`,
        title: `Pan ${name.toLowerCase()}`,
        keys: `${PAN_KEYS}+${name}`,
        run: () => panBy(direction),
      })),
    ),
  },
  {
    menu: 'View',
    commands: [
      {
        id: 'heat',
        title: 'Heat view',
        keys: 'Mod+Alt+K',
        run: () => useSelection.setState(({ showsHeat }) => ({ showsHeat: !showsHeat })),
      },
      {
        id: 'minimap',
        title: 'Show or hide the minimap',
        run: () => useSelection.setState(({ showsMinimap }) => ({ showsMinimap: !showsMinimap })),
      },
    ],
  },
  {
    menu: 'Go',
    commands: [
      ...DIRECTIONS.map(([name, direction]) => ({
        id: `focus${name}`,
        title: `Focus ${name.toLowerCase()}`,
        keys: `${FOCUS_KEYS}+${name}`,
        run: () => goToNeighbour(direction),
      })),
      {
        id: 'focusPrevious',
        title: 'Back to the previous terminal',
        keys: 'Mod+;',
        when: () => nodeOf(previous()),
        run: () => goToNode(previous()),
      },
      {
        id: 'leaveTerminal',
        title: 'Give the keyboard to the canvas',
        keys: 'Mod+L',
        when: () => useSelection.getState().focused,
        run: () => select([...useSelection.getState().selected]),
      },
    ],
  },
]
