import { Check, ChevronDown } from 'lucide-react'
import { DropdownMenu } from 'radix-ui'
import type { ReactNode } from 'react'
import { nodesIn, oldestFirst } from '../../../shared/layout'
import { sessionsAmong } from '../../../shared/node-formats'
import { restoreKeyboardAfterMenu } from '../../canvas/keyboard'
import { MenuEntries, SEPARATOR } from '../../canvas/menus'
import { goToWorkspace } from '../../canvas/navigate'
import { useLayout } from '../../state/layout'
import { count } from '../../ui/words'

const ENTRIES = [
  SEPARATOR,
  'newWorkspace',
  'renameWorkspace',
  'defaultHost',
  'deleteWorkspace',
  SEPARATOR,
  'exportWorkspace',
  'importWorkspace',
]

function Choices(): ReactNode {
  const { workspaces, activeId, nodes } = useLayout()
  return (
    <DropdownMenu.RadioGroup value={activeId} onValueChange={goToWorkspace}>
      {oldestFirst(workspaces).map(({ id, name }) => (
        <DropdownMenu.RadioItem key={id} value={id} className="menu-item">
          <span className="clipped">{name}</span>
          <span className="muted grow">{count(sessionsAmong(nodesIn(nodes, id)).length, 'terminal')}</span>
          {id === activeId && <Check aria-hidden />}
        </DropdownMenu.RadioItem>
      ))}
    </DropdownMenu.RadioGroup>
  )
}

export function WorkspaceMenu(): ReactNode {
  const name = useLayout(({ workspaces, activeId }) => workspaces[activeId]!.name)
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger className="bar-button workspace-name" aria-label={`Workspace: ${name}`}>
        <span className="clipped">{name}</span>
        <ChevronDown className="muted" aria-hidden />
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          className="surface menu"
          align="start"
          sideOffset={6}
          onCloseAutoFocus={restoreKeyboardAfterMenu}
        >
          <Choices />
          <MenuEntries parts={DropdownMenu} entries={ENTRIES} />
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  )
}
