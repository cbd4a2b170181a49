import type { LucideIcon } from 'lucide-react'
import { type ContextMenu, DropdownMenu } from 'radix-ui'
import type { ComponentProps, ReactNode } from 'react'
import type { Point } from '../../shared/geometry'
import type { CanvasNode } from '../../shared/layout'
import { applies, commandOf, runCommand, shortcutOf, useBindings } from '../state/commands'
import { select, useSelection } from '../state/selection'
import { IconButton } from '../ui/controls'
import { restoreKeyboardAfterMenu } from './keyboard'
import { kindOf } from './node-kind'

export function Shortcut({ id }: { id: string }): ReactNode {
  const keys = useBindings((bindings) => shortcutOf(id, bindings))
  return keys && <kbd>{keys}</kbd>
}

export function CommandButton({
  id,
  ...rest
}: { id: string; icon: LucideIcon } & ComponentProps<'button'>): ReactNode {
  const keys = useBindings((bindings) => shortcutOf(id, bindings))
  const label = commandOf(id)?.title.replace('…', '') ?? id
  return (
    <IconButton
      label={label}
      title={keys ? `${label} (${keys})` : label}
      onClick={() => runCommand(id)}
      {...rest}
    />
  )
}

export const SEPARATOR = '-'

interface MenuProps {
  parts: typeof ContextMenu | typeof DropdownMenu
  /** Command ids and separators. */
  entries: string[]
  at?: Point
}

export function MenuEntries({ parts: { Item, Separator }, entries, at }: MenuProps): ReactNode {
  return entries.map((id, index) => {
    if (id === SEPARATOR) return <Separator key={index} className="menu-separator" />
    const command = commandOf(id)
    if (!command || !applies(command)) return null
    // The command runs after the menu has closed, because the menu keeps the keyboard until then.
    const run = (): void => void setTimeout(() => runCommand(id, at))
    return (
      <Item key={id} className="menu-item" textValue={command.title} onSelect={run}>
        <span className="grow">{command.title}</span>
        <Shortcut id={id} />
      </Item>
    )
  })
}

/** Makes a button in a node open a menu of commands, which are about that node. */
export function NodeMenu({
  id,
  entries,
  children,
}: {
  id: string
  entries: string[]
  children: ReactNode
}): ReactNode {
  return (
    <DropdownMenu.Root modal={false} onOpenChange={(isOpen) => isOpen && select([id])}>
      <DropdownMenu.Trigger asChild>{children}</DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          className="surface menu"
          align="end"
          sideOffset={4}
          collisionPadding={8}
          onCloseAutoFocus={restoreKeyboardAfterMenu}
          // React passes a portal's events up to the node, which would start to move.
          onPointerDown={(event) => event.stopPropagation()}
        >
          <MenuEntries parts={DropdownMenu} entries={entries} />
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  )
}

export const TASK_COMMANDS = [
  'commitTask',
  'updateTask',
  'mergeTask',
  'squashTask',
  'pushTask',
  'pullRequest',
  'removeTask',
]
export const ARRANGING_COMMANDS = ['color', 'newGroup', 'moveToWorkspace']
export const SESSION_COMMANDS = [
  'pause',
  'resume',
  'hibernate',
  'sleep',
  'wake',
  'startAgain',
  'useShell',
  'pin',
  'unpin',
  'onDemand',
  'notOnDemand',
  'limitMemory',
]

const GROUND_MENU = [
  ['newTerminal', 'newLocalTerminal', 'newRemoteTerminal', 'newAgent', 'newTask', 'newNote', 'newGroup'],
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
  const isSeveral = useSelection.getState().selected.length > 1
  const sections = isSeveral ? MENU_FOR_SEVERAL : node ? kindOf(node).menu : GROUND_MENU
  return sections.flatMap((section) => [SEPARATOR, ...section]).slice(1)
}
