import type { SessionView } from '../../../shared/session-view'
import { tundra } from '../../state/bridge'
import type { Section } from '../../state/commands'
import { currentTerminal, focusNode, selectedTerminals, useSelection } from '../../state/selection'
import {
  askForLimit,
  canStartAgain,
  pauseSessions,
  resumeSessions,
  sleepSessions,
  startSessionsAgain,
  togglePins,
  wakeSessions,
} from '../../state/session-actions'
import { canPause, canWake, hasProcess, sessionsOf } from '../../state/sessions'
import { showNotice } from '../../ui/notices'
import { count } from '../../ui/words'
import { splitTerminal } from './split'
import { toggleMaximized } from './TitleBar'
import { Viewer, viewerOf } from './viewer'

const viewer = (): Viewer | undefined => viewerOf(useSelection.getState().focused)
const anySelected = (test: (session: SessionView) => boolean) => (): boolean =>
  sessionsOf(selectedTerminals()).some(test)
const isBroadcasting = (): boolean => useSelection.getState().broadcast.length > 0

function find(): void {
  useSelection.setState(({ focused }) => ({ finding: focused }))
  document.querySelector<HTMLInputElement>('.find-bar input')?.select()
}

function broadcast(): void {
  const terminals = selectedTerminals()
  useSelection.setState({ broadcast: terminals })
  focusNode(terminals[0]!)
}

async function copyLastOutput(): Promise<void> {
  const lines = await tundra.output.lastCommandOutput(currentTerminal()!)
  await tundra.app.writeClipboard(lines.join('\n'))
  showNotice({ key: 'copied', tone: 'info', title: `Copied ${count(lines.length, 'line')}` })
}

async function clearScrollback(): Promise<void> {
  await tundra.terminal.clearScrollback(currentTerminal()!)
  showNotice({ key: 'cleared', tone: 'info', title: 'The scrollback is cleared' })
}

export const terminalCommands: Section[] = [
  {
    menu: 'Edit',
    commands: [
      {
        id: 'copy',
        title: 'Copy',
        keys: 'Mod+C',
        when: () => viewer()?.xterm.hasSelection(),
        run: () => tundra.app.writeClipboard(viewer()!.xterm.getSelection()),
      },
      {
        id: 'paste',
        title: 'Paste',
        keys: 'Mod+V',
        when: viewer,
        run() {
          viewer()!.xterm.focus()
          tundra.app.paste()
        },
      },
      {
        id: 'copyLastOutput',
        title: 'Copy the last command’s output',
        keys: 'Mod+Alt+C',
        when: currentTerminal,
        run: copyLastOutput,
      },
      { id: 'find', title: 'Find in terminal', keys: 'Mod+F', when: viewer, run: find },
      {
        id: 'clearScrollback',
        title: 'Clear scrollback',
        keys: 'Mod+K',
        when: currentTerminal,
        run: clearScrollback,
      },
    ],
  },
  {
    menu: 'Terminal',
    commands: [
      {
        id: 'splitRight',
        title: 'Split right',
        keys: 'Mod+\\',
        when: currentTerminal,
        run: () => splitTerminal(currentTerminal()!, 'right'),
      },
      {
        id: 'splitDown',
        title: 'Split down',
        keys: 'Mod+Alt+\\',
        when: currentTerminal,
        run: () => splitTerminal(currentTerminal()!, 'down'),
      },
      {
        id: 'maximize',
        title: 'Maximise or restore',
        keys: 'Mod+Enter',
        when: currentTerminal,
        run: () => toggleMaximized(currentTerminal()!),
      },
      {
        id: 'previousPrompt',
        title: 'Previous prompt',
        keys: 'Mod+PageUp',
        when: viewer,
        run: () => viewer()!.marks.jump(-1),
      },
      {
        id: 'nextPrompt',
        title: 'Next prompt',
        keys: 'Mod+PageDown',
        when: viewer,
        run: () => viewer()!.marks.jump(1),
      },
      {
        id: 'broadcast',
        title: 'Broadcast typing to the selection',
        keys: 'Mod+B',
        when: () => selectedTerminals().length > 1 && !isBroadcasting(),
        run: broadcast,
      },
      {
        id: 'stopBroadcast',
        title: 'Stop broadcasting',
        keys: 'Mod+Alt+B',
        when: isBroadcasting,
        run: () =>
          useSelection.setState(({ focused }) => ({ broadcast: [], selected: focused ? [focused] : [] })),
      },
    ],
  },
  {
    menu: 'Terminal',
    commands: [
      {
        id: 'sleep',
        title: 'Sleep',
        keys: 'Mod+S',
        when: anySelected(hasProcess),
        run: () => sleepSessions(selectedTerminals()),
      },
      {
        id: 'wake',
        title: 'Wake',
        when: anySelected(canWake),
        run: () => wakeSessions(selectedTerminals()),
      },
      {
        id: 'startAgain',
        title: 'Start again',
        keywords: 'restart rerun',
        when: anySelected(canStartAgain),
        run: () => startSessionsAgain(selectedTerminals()),
      },
      {
        id: 'pause',
        title: 'Pause',
        when: anySelected(canPause),
        run: () => pauseSessions(selectedTerminals()),
      },
      {
        id: 'resume',
        title: 'Resume',
        when: anySelected(({ paused }) => paused),
        run: () => resumeSessions(selectedTerminals()),
      },
      {
        id: 'limitMemory',
        title: 'Limit its memory…',
        when: anySelected(({ state }) => state !== 'exited'),
        run: () => askForLimit(selectedTerminals()),
      },
      {
        id: 'pin',
        title: 'Pin, to keep it awake',
        when: anySelected(({ pinned }) => !pinned),
        run: () => togglePins(selectedTerminals()),
      },
      {
        id: 'unpin',
        title: 'Unpin',
        when: () => anySelected(({ pinned }) => pinned)() && !anySelected(({ pinned }) => !pinned)(),
        run: () => togglePins(selectedTerminals()),
      },
    ],
  },
]
