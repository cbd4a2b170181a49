import { canvasCommands } from '../canvas/commands'
import { agentCommands } from '../features/agents/commands'
import { connectDevice } from '../features/devices/DevicesDialog'
import { freeMemoryNow, MemoryPanel } from '../features/memory/MemoryPanel'
import { onDemandCommands } from '../features/on-demand/commands'
import { showPalette } from '../features/palette/palette'
import { remoteCommands } from '../features/remote/commands'
import { FullOutput, SearchEverything } from '../features/search/dialogs'
import { appearanceCommands } from '../features/settings/appearance'
import { openSettings } from '../features/settings/SettingsDialog'
import { ShortcutSheet } from '../features/settings/ShortcutSheet'
import { sidebarCommands } from '../features/sidebar/commands'
import { taskCommands } from '../features/tasks/commands'
import { workspaceCommands } from '../features/workspaces/commands'
import { terminalCommands } from '../nodes/terminal/commands'
import { editorCommands } from '../nodes/terminal/open-link'
import { tundra } from '../state/bridge'
import type { Section } from '../state/commands'
import { currentTerminal } from '../state/selection'
import { closeOverlay, isOverlayOpen, showOverlay } from '../ui/overlays'

function toggleMemoryPanel(): void {
  if (isOverlayOpen('memory')) closeOverlay('memory')
  else showOverlay('memory', (close) => <MemoryPanel close={close} />)
}

export function showLedger(): void {
  showOverlay('memory', (close) => <MemoryPanel close={close} tab="ledger" />)
}

const appCommands: Section[] = [
  {
    menu: 'Edit',
    commands: [
      {
        id: 'search',
        title: 'Search all output…',
        keys: 'Mod+Alt+F',
        run: () => showOverlay('search', (close) => <SearchEverything close={close} />),
      },
      {
        id: 'fullOutput',
        title: 'Full output',
        keys: 'Mod+O',
        when: currentTerminal,
        run: () => showOverlay('output', (close) => <FullOutput id={currentTerminal()!} close={close} />),
      },
    ],
  },
  {
    menu: 'View',
    commands: [
      { id: 'palette', title: 'Command palette…', keys: 'Mod+P', run: showPalette },
      { id: 'memory', title: 'Session memory', keys: 'Mod+I', run: toggleMemoryPanel },
      { id: 'freeMemory', title: 'Free memory now…', run: freeMemoryNow },
      ...appearanceCommands,
    ],
  },
  {
    menu: 'File',
    commands: [
      openSettings,
      connectDevice,
      {
        id: 'sleepAndQuit',
        title: 'Sleep idle terminals and quit',
        isDesktopOnly: true,
        run: () => tundra.app.quit({ sleepIdle: true }),
      },
      {
        id: 'quit',
        title: 'Quit',
        isDesktopOnly: true,
        keys: 'Mod+Q',
        run: () => tundra.app.quit({ sleepIdle: false }),
      },
    ],
  },
  {
    menu: 'Help',
    commands: [
      {
        id: 'shortcuts',
        title: 'Keyboard shortcuts',
        keys: 'Mod+/',
        run: () => showOverlay('shortcuts', (close) => <ShortcutSheet close={close} />),
      },
    ],
  },
]

export const everyCommand: Section[] = [
  ...workspaceCommands.toSpliced(1, 0, remoteCommands),
  ...terminalCommands,
  editorCommands,
  ...agentCommands,
  onDemandCommands,
  ...taskCommands,
  ...canvasCommands,
  ...appCommands,
  ...sidebarCommands,
]
