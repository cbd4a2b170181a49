import './ui/styles.css'
import { flushSync } from 'react-dom'
import { createRoot } from 'react-dom/client'
import { App } from './app/App'
import { everyCommand } from './app/commands'
import { listenToMain } from './app/messages'
import { SetupScreen } from './app/SetupScreen'
import { tundra } from './bridge'
import { followDetail } from './canvas/detail'
import { followKeyboardFocus, restoreKeyboard } from './canvas/keyboard-focus'
import { focusFrontTerminal } from './canvas/navigate'
import { registerCommands, runCommand } from './commands/registry'
import { followMemory } from './memory/memory-store'
import { followLogins } from './remote/LoginDialog'
import { followSessions } from './sessions/session-store'
import { followSettings } from './settings/settings-store'
import { followSizes } from './terminal/follow-sizes'
import { followFont } from './terminal/metrics'
import { connectViewers } from './terminal/registry'
import { openWorkspaces } from './workspace/persistence'
import { reconcileCanvas } from './workspace/reconcile'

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
