import './app/styles.css'
import { flushSync } from 'react-dom'
import { createRoot } from 'react-dom/client'
import { App } from './app/App'
import { everyCommand } from './app/commands'
import { listenToMain } from './app/messages'
import { SetupScreen } from './app/SetupScreen'
import { followDetail } from './canvas/detail'
import { followKeyboardFocus, restoreKeyboard } from './canvas/keyboard-focus'
import { focusFrontTerminal } from './canvas/navigate'
import { followMemory } from './features/memory/memory-store'
import { followLogins } from './features/remote/LoginDialog'
import { followSizes } from './nodes/terminal/follow-sizes'
import { followFont } from './nodes/terminal/metrics'
import { reconcileCanvas } from './nodes/terminal/reconcile'
import { connectViewers } from './nodes/terminal/registry'
import { tundra } from './state/bridge'
import { registerCommands, runCommand } from './state/commands'
import { openWorkspaces } from './state/persistence'
import { followSessions } from './state/sessions'
import { followSettings } from './state/settings'

const root = createRoot(document.getElementById('root')!)

/** Resolves with the user's home folder once tmux works, however many retries that takes. */
async function connect(): Promise<string> {
  for (;;) {
    const readiness = await tundra.app.connect()
    if (readiness.ok) return readiness.home
    await new Promise<void>((retry) => root.render(<SetupScreen {...readiness} retry={retry} />))
  }
}

async function start(): Promise<void> {
  await followSessions(await connect())
  const { isFirstRun } = await openWorkspaces()
  await followSettings()
  await followFont()
  registerCommands(everyCommand)
  connectViewers()
  flushSync(() => root.render(<App isFirstRun={isFirstRun} />))

  for (const follow of [
    reconcileCanvas,
    followDetail,
    followSizes,
    followKeyboardFocus,
    followMemory,
    followLogins,
    listenToMain,
  ])
    follow()
  focusFrontTerminal()
  restoreKeyboard()
  if (isFirstRun) runCommand('newTerminal')
  tundra.app.ready()
}

void start()
