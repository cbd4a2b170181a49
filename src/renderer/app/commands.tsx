import { agentCommands } from '../agents/commands'
import { tundra } from '../bridge'
import { canvasCommands } from '../canvas/commands'
import { currentTerminal } from '../canvas/view-store'
import { showPalette } from '../commands/palette'
import type { Section } from '../commands/registry'
import { ShortcutSheet } from '../commands/ShortcutSheet'
import { freeMemoryNow } from '../memory/free-now'
import { MemoryPanel } from '../memory/MemoryPanel'
import { FullOutput } from '../output/FullOutput'
import { SearchEverything } from '../output/SearchEverything'
import { remoteCommands } from '../remote/commands'
import { openSettings, switchTheme } from '../settings/commands'
import { terminalCommands } from '../terminal/commands'
import { closeOverlay, isOverlayOpen, showOverlay } from '../ui/overlays'
import { workspaceCommands } from '../workspace/commands'

function toggleMemoryPanel(): void {
  if (isOverlayOpen('memory')) closeOverlay('memory')
  else showOverlay('memory', (close) => <MemoryPanel close={close} />)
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
      switchTheme,
    ],
  },
  {
    menu: 'File',
    commands: [
      openSettings,
      {
        id: 'sleepAndQuit',
        title: 'Sleep idle terminals and quit',
        run: () => tundra.app.quit({ sleepIdle: true }),
      },
      { id: 'quit', title: 'Quit', keys: 'Mod+Q', run: () => tundra.app.quit({ sleepIdle: false }) },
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
  ...agentCommands,
  ...canvasCommands,
  ...appCommands,
]
