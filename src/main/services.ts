import type { BrowserWindow } from 'electron'
import type { Installation } from '../core/installation'
import type { Events } from '../shared/bridge'
import type { Notice } from '../shared/notice'
import type { SessionId } from '../shared/session'
import type { Settings } from '../shared/settings'
import type { AppState } from './app/app-state'
import { Outbox } from './app/outbox'
import { bridgeEvents } from './ipc/serve'
import { MemoryMonitor } from './memory/memory-monitor'
import { type RendererMemory, rendererMemory } from './memory/renderer-memory'
import { AwakeClock } from './policies/awake-clock'
import { Ledger } from './policies/ledger'
import { Connections } from './pty-manager/connections'
import { InputRouter } from './pty-manager/input-router'
import { Viewers } from './pty-manager/viewers'
import { Logins } from './remote/logins'
import { Presence } from './sessions/presence'
import { SessionMonitor } from './sessions/session-monitor'
import { SettingsStore } from './workspace/settings-store'
import { WorkspaceStore } from './workspace/workspace-store'

/** The long-lived parts of the main process. Handlers and the policy runner take what they need from here. */
export interface Services {
  installation: Installation
  window: BrowserWindow
  state: AppState
  events: Events
  outbox: Outbox
  notify: (notice: Notice) => void
  settings: SettingsStore
  workspaces: WorkspaceStore
  /** The global settings with the overrides of the workspace that shows this session. */
  settingsOf: (id: SessionId) => Settings
  connections: Connections
  logins: Logins
  monitor: SessionMonitor
  presence: Presence
  viewers: Viewers
  input: InputRouter
  memory: MemoryMonitor
  renderer: RendererMemory
  clock: AwakeClock
  ledger: Ledger
}

export function createServices(installation: Installation, window: BrowserWindow, state: AppState): Services {
  const events = bridgeEvents(window)
  const outbox = new Outbox()
  const notify = (notice: Notice): void => outbox.post(() => events.app.onNotice(notice))
  const settings = new SettingsStore(installation.dataDir, notify)
  const workspaces = new WorkspaceStore(installation.dataDir, notify)
  const settingsOf = (id: SessionId): Settings => ({ ...settings.value, ...workspaces.overridesOf(id) })
  const connections = new Connections(installation)
  const monitor = new SessionMonitor(installation, connections)
  return {
    installation,
    window,
    state,
    events,
    outbox,
    notify,
    settings,
    workspaces,
    settingsOf,
    connections,
    logins: new Logins(installation, connections, events.remote),
    monitor,
    presence: new Presence(),
    viewers: new Viewers({ installation, connections, monitor, events: events.terminal, settingsOf }),
    input: new InputRouter(installation, monitor),
    memory: new MemoryMonitor(installation, settings, monitor),
    renderer: rendererMemory(window.webContents, installation.local),
    clock: new AwakeClock(Date.now()),
    ledger: new Ledger(installation.dataDir),
  }
}
