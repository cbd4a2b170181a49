import { createElement } from 'react'
import { type Color, COLORS, isContainer } from '../../../shared/node-formats'
import { closeNodes, colorSelection, tidy, undoOrRedo } from '../../canvas/edits'
import { reveal } from '../../canvas/navigate'
import { takesKeyboard } from '../../canvas/node-kind'
import { newGroup } from '../../nodes/group/kind'
import { newNote } from '../../nodes/note/kind'
import { duplicateTerminal, newTerminal } from '../../nodes/terminal/lifecycle'
import { viewerOf } from '../../nodes/terminal/viewer'
import type { Section } from '../../state/commands'
import { shownNodes, useLayout } from '../../state/layout'
import { currentTerminal, select, selectedNodes, useSelection } from '../../state/selection'
import { pick } from '../../ui/pick'
import { sentence } from '../../ui/words'
import {
  deleteWorkspace,
  exportWorkspace,
  importWorkspace,
  moveToWorkspace,
  newWorkspace,
  otherWorkspaces,
  renameWorkspace,
  switchWorkspaceBy,
} from './actions'

const hasSelection = (): boolean => selectedNodes().length > 0
const hasOthers = (): boolean => otherWorkspaces().length > 0

async function chooseColor(): Promise<void> {
  const choices = [...COLORS, 'none' as const].map((color) => ({
    value: color,
    title: sentence(color),
    icon: createElement('span', { className: 'swatch', 'data-color': color }),
  }))
  const color = await pick<Color | 'none'>({ title: 'Colour', placeholder: 'Colour…', choices })
  if (color) colorSelection(color === 'none' ? null : color)
}

function selectAll(): void {
  const viewer = viewerOf(useSelection.getState().focused)
  if (viewer) viewer.xterm.selectAll()
  else select(shownNodes().map(({ id }) => id))
}

function rename(): void {
  const node = selectedNodes()[0]!
  if (!isContainer(node) && !useSelection.getState().maximized) reveal(node)
  // Only a live terminal has a title bar to type in.
  useSelection.setState({ editing: node.id, focused: takesKeyboard(node) ? node.id : null })
}

export const workspaceCommands: Section[] = [
  {
    menu: 'File',
    commands: [
      { id: 'newTerminal', title: 'New terminal', keys: 'Mod+T', run: (at) => newTerminal({}, at) },
      {
        id: 'duplicate',
        title: 'Duplicate terminal',
        keys: 'Mod+D',
        when: currentTerminal,
        run: () => duplicateTerminal(currentTerminal()!),
      },
      { id: 'newNote', title: 'New note', keys: 'Mod+N', run: newNote },
      {
        id: 'close',
        title: 'Close',
        keys: 'Mod+W',
        when: hasSelection,
        run: () => closeNodes(useSelection.getState().selected),
      },
    ],
  },
  {
    menu: 'File',
    commands: [
      { id: 'newWorkspace', title: 'New workspace…', run: newWorkspace },
      { id: 'renameWorkspace', title: 'Rename workspace…', run: renameWorkspace },
      { id: 'deleteWorkspace', title: 'Delete workspace…', when: hasOthers, run: deleteWorkspace },
      { id: 'exportWorkspace', title: 'Export layout…', isDesktopOnly: true, run: exportWorkspace },
      { id: 'importWorkspace', title: 'Import layout…', isDesktopOnly: true, run: importWorkspace },
    ],
  },
  {
    menu: 'Edit',
    commands: [
      {
        id: 'undo',
        title: 'Undo',
        keys: 'Mod+Z',
        when: () => useLayout.getState().history.undo.length,
        run: () => undoOrRedo('undo'),
      },
      {
        id: 'redo',
        title: 'Redo',
        keys: 'Mod+Y',
        when: () => useLayout.getState().history.redo.length,
        run: () => undoOrRedo('redo'),
      },
      {
        id: 'selectAll',
        title: 'Select all',
        keys: 'Mod+A',
        run: selectAll,
      },
    ],
  },
  {
    menu: 'Arrange',
    commands: [
      { id: 'rename', title: 'Rename', keys: 'Mod+R', when: () => selectedNodes().length === 1, run: rename },
      { id: 'color', title: 'Colour…', when: hasSelection, run: chooseColor },
      { id: 'newGroup', title: 'New group', keys: 'Mod+G', run: newGroup },
      {
        id: 'tidy',
        title: 'Tidy into a grid',
        keys: 'Mod+Alt+G',
        when: () => shownNodes().length > 1,
        run: tidy,
      },
      {
        id: 'moveToWorkspace',
        title: 'Move to workspace…',
        when: () => hasSelection() && hasOthers(),
        run: moveToWorkspace,
      },
    ],
  },
  {
    menu: 'Go',
    commands: [
      {
        id: 'nextWorkspace',
        title: 'Next workspace',
        keys: 'Mod+]',
        when: hasOthers,
        run: () => switchWorkspaceBy(1),
      },
      {
        id: 'previousWorkspace',
        title: 'Previous workspace',
        keys: 'Mod+[',
        when: hasOthers,
        run: () => switchWorkspaceBy(-1),
      },
    ],
  },
]
