import { ChevronRight, Menu } from 'lucide-react'
import { DropdownMenu } from 'radix-ui'
import type { ReactNode } from 'react'
import { MENUS } from '../../shared/bridge/desktop'
import { restoreKeyboardAfterMenu } from '../canvas/keyboard'
import { MenuEntries, SEPARATOR } from '../canvas/menus'
import { allSections, applies } from '../state/commands'
import { IconButton } from '../ui/controls'

function Submenus(): ReactNode {
  return MENUS.map((name) => {
    const entries = allSections()
      .flatMap(({ menu, commands }) => {
        const ids = menu === name ? commands.filter(applies).map(({ id }) => id) : []
        return ids.length > 0 ? [SEPARATOR, ...ids] : []
      })
      .slice(1)
    return (
      <DropdownMenu.Sub key={name}>
        <DropdownMenu.SubTrigger className="menu-item" disabled={entries.length === 0}>
          <span className="grow">{name}</span>
          <ChevronRight className="muted" aria-hidden />
        </DropdownMenu.SubTrigger>
        <DropdownMenu.Portal>
          <DropdownMenu.SubContent
            className="surface menu"
            sideOffset={4}
            alignOffset={-5}
            collisionPadding={8}
          >
            <MenuEntries parts={DropdownMenu} entries={entries} />
          </DropdownMenu.SubContent>
        </DropdownMenu.Portal>
      </DropdownMenu.Sub>
    )
  })
}

/** The menu bar's commands, for Linux. The page draws it, because a native menu takes the desktop's colours and not the theme's. */
export function AppMenu(): ReactNode {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>
        <IconButton icon={Menu} label="Menu" />
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          className="surface menu app-menu"
          align="start"
          sideOffset={6}
          onCloseAutoFocus={restoreKeyboardAfterMenu}
        >
          <Submenus />
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  )
}
