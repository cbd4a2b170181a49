// The page for a phone. `browser.tsx` loads it in place of `main.tsx`.
import { createRoot } from 'react-dom/client'
import { listenToNotices } from './app/messages'
import { connectToService } from './app/SetupScreen'
import { followAttention } from './features/attention/AttentionMenu'
import { followHostMemory } from './features/memory/measuring'
import { goTo } from './features/phone/pages'
import { PhoneApp } from './features/phone/PhoneApp'
import { followLogins } from './features/remote/LoginDialog'
import { followFont } from './nodes/terminal/font'
import { connectViewers } from './nodes/terminal/viewer'
import { tundra } from './state/bridge'
import { openWorkspaces } from './state/persistence'
import { followSessions } from './state/sessions'
import { followSettings } from './state/settings'
import { followTaskList } from './state/tasks'

const root = createRoot(document.getElementById('root')!)

async function start(): Promise<void> {
  const home = await connectToService(root)
  await Promise.all([followSessions(home), openWorkspaces(), followTaskList()])
  await followSettings()
  await followFont()
  for (const follow of [connectViewers, followAttention, followHostMemory, followLogins]) follow()
  listenToNotices({ session: (id) => goTo({ kind: 'terminal', id }) })
  root.render(<PhoneApp />)
  tundra.app.ready()
}

void start()
