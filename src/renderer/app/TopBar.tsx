import { Bot, Command, Menu, Plus, Search, Settings } from 'lucide-react'
import type { MouseEvent, ReactNode } from 'react'
import { CommandButton } from '../canvas/CommandButton'
import { AttentionMenu } from '../features/attention/AttentionMenu'
import { RamPill } from '../features/memory/RamPill'
import { WorkspaceMenu } from '../features/workspaces/WorkspaceMenu'
import { isMac, tundra } from '../state/bridge'
import { runCommand, shortcutOf } from '../state/commands'
import { IconButton } from '../ui/IconButton'

function showMenu({ currentTarget }: MouseEvent): void {
  const { left, bottom } = currentTarget.getBoundingClientRect()
  tundra.app.showMenu({ x: Math.round(left), y: Math.round(bottom) })
}

export function TopBar(): ReactNode {
  return (
    // A click here leaves the keyboard with the terminal.
    <header className="top-bar" data-mac={isMac || undefined} onMouseDown={(event) => event.preventDefault()}>
      {!isMac && <IconButton icon={Menu} label="Menu" onClick={showMenu} />}
      <WorkspaceMenu />
      <button
        className="bar-button"
        title={shortcutOf('newTerminal')}
        onClick={() => runCommand('newTerminal')}
      >
        <Plus aria-hidden /> New terminal
      </button>
      <button className="bar-button" title={shortcutOf('newAgent')} onClick={() => runCommand('newAgent')}>
        <Bot aria-hidden /> New agent
      </button>
      <span className="grow" />
      <AttentionMenu />
      <CommandButton id="search" icon={Search} />
      <CommandButton id="palette" icon={Command} />
      <CommandButton id="settings" icon={Settings} />
      <RamPill />
    </header>
  )
}
