import { Bot, Command, Menu, Plus, Search, Settings } from 'lucide-react'
import type { MouseEvent, ReactNode } from 'react'
import { Canvas } from '../canvas/Canvas'
import { CanvasControls } from '../canvas/CanvasControls'
import { CommandButton } from '../canvas/menus'
import { AttentionMenu } from '../features/attention/AttentionMenu'
import { RamPill } from '../features/memory/RamPill'
import { WorkspaceMenu } from '../features/workspaces/WorkspaceMenu'
import { isMac, tundra } from '../state/bridge'
import { runCommand, shortcutOf } from '../state/commands'
import { IconButton } from '../ui/controls'
import { NoticeStack } from '../ui/notices'
import { Overlays } from '../ui/overlays'

function showMenu({ currentTarget }: MouseEvent): void {
  const { left, bottom } = currentTarget.getBoundingClientRect()
  tundra.app.showMenu({ x: Math.round(left), y: Math.round(bottom) })
}

function TopBar(): ReactNode {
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

export function App({ isFirstRun }: { isFirstRun: boolean }): ReactNode {
  return (
    <>
      <TopBar />
      <Canvas />
      <CanvasControls isFirstRun={isFirstRun} />
      <NoticeStack />
      <Overlays />
    </>
  )
}
