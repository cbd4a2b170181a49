import { Bot, Command, GitBranchPlus, Plus, Search, Settings } from 'lucide-react'
import type { ReactNode } from 'react'
import { Canvas } from '../canvas/Canvas'
import { CanvasControls } from '../canvas/CanvasControls'
import { CommandButton } from '../canvas/menus'
import { AttentionMenu } from '../features/attention/AttentionMenu'
import { ConnectedDevices } from '../features/devices/DevicesDialog'
import { LinkBanner, ReadOnlyChip } from '../features/devices/LinkBanner'
import { RamPill } from '../features/memory/RamPill'
import { Sidebar, SidebarButton } from '../features/sidebar/Sidebar'
import { WorkspaceMenu } from '../features/workspaces/WorkspaceMenu'
import { isMac } from '../state/bridge'
import { runCommand, shortcutOf } from '../state/commands'
import { isBrowser, isReadOnly } from '../state/link'
import { NoticeStack } from '../ui/notices'
import { Overlays } from '../ui/overlays'
import { AppMenu } from './AppMenu'

function TopBar(): ReactNode {
  const hasMenuBar = isMac && !isBrowser()
  return (
    // A click here leaves the keyboard with the terminal.
    <header
      className="top-bar"
      data-mac={hasMenuBar || undefined}
      onMouseDown={(event) => event.preventDefault()}
    >
      {!hasMenuBar && <AppMenu />}
      {!isReadOnly() && <SidebarButton />}
      <WorkspaceMenu />
      <ReadOnlyChip />
      {!isReadOnly() && (
        <>
          <button
            className="bar-button"
            title={shortcutOf('newTerminal')}
            onClick={() => runCommand('newTerminal')}
          >
            <Plus aria-hidden /> New terminal
          </button>
          <button
            className="bar-button"
            title={shortcutOf('newAgent')}
            onClick={() => runCommand('newAgent')}
          >
            <Bot aria-hidden /> New agent
          </button>
          <button className="bar-button" title={shortcutOf('newTask')} onClick={() => runCommand('newTask')}>
            <GitBranchPlus aria-hidden /> New task
          </button>
        </>
      )}
      <span className="grow" />
      {!isBrowser() && <ConnectedDevices />}
      <AttentionMenu />
      <CommandButton id="search" icon={Search} />
      <CommandButton id="palette" icon={Command} />
      {!isReadOnly() && <CommandButton id="settings" icon={Settings} />}
      <RamPill />
    </header>
  )
}

export function App({ isFirstRun }: { isFirstRun: boolean }): ReactNode {
  return (
    <>
      <TopBar />
      <Sidebar />
      <Canvas />
      <CanvasControls isFirstRun={isFirstRun} />
      <LinkBanner />
      <NoticeStack />
      <Overlays />
    </>
  )
}
