import './app/styles.css'
import { flushSync } from 'react-dom'
import { createRoot } from 'react-dom/client'
import { App } from './app/App'
import { everyCommand } from './app/commands'
import { listenToMain } from './app/messages'
import { connectToService } from './app/SetupScreen'
import { followDetail } from './canvas/detail'
import { followKeyboardFocus, restoreKeyboard } from './canvas/keyboard'
import { focusFrontNode } from './canvas/navigate'
import { allKinds, registerNodeKinds } from './canvas/node-kind'
import { followAttention } from './features/attention/AttentionMenu'
import { followMemory } from './features/memory/measuring'
import { followLogins } from './features/remote/LoginDialog'
import { followSchemes } from './features/settings/appearance'
import { followTasksInView } from './features/tasks/starting'
import { groupKind } from './nodes/group/kind'
import { noteKind } from './nodes/note/kind'
import { reviewKind } from './nodes/review/kind'
import { terminalKind } from './nodes/terminal/kind'
import { followFont } from './nodes/terminal/font'
import { tundra } from './state/bridge'
import { registerCommands, runCommand } from './state/commands'
import { isReadOnly } from './state/link'
import { openWorkspaces } from './state/persistence'
import { keepSelectionValid } from './state/selection'
import { followSessions } from './state/sessions'
import { followSettings } from './state/settings'
import { followTaskList } from './state/tasks'

const root = createRoot(document.getElementById('root')!)

async function start(): Promise<void> {
  await followSessions(await connectToService(root))
  const { isFirstRun } = await openWorkspaces()
  await Promise.all([followSettings(), followTaskList()])
  await followFont()
  registerCommands(everyCommand)
  // The map paints the kinds in this order, so containers come first.
  registerNodeKinds({ group: groupKind, note: noteKind, review: reviewKind, terminal: terminalKind })
  flushSync(() => root.render(<App isFirstRun={isFirstRun} />))

  for (const kind of allKinds()) kind.start?.()
  for (const follow of [
    keepSelectionValid,
    followDetail,
    followKeyboardFocus,
    followMemory,
    followAttention,
    followLogins,
    followSchemes,
    followTasksInView,
    listenToMain,
  ])
    follow()
  focusFrontNode()
  restoreKeyboard()
  if (isFirstRun && !isReadOnly()) runCommand('newTerminal')
  tundra.app.ready()
}

void start()
