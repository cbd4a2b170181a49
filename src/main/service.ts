import type { Installation } from '../core/installation'
import { Timers } from '../core/scheduling/timers'
import { Sessions } from '../core/sessions/sessions'
import { Tasks } from '../core/tasks/tasks'
import { NoTmuxError } from '../core/tmux/program'
import { type Handlers, serviceContract } from '../shared/bridge'
import type { Readiness } from '../shared/bridge/app'
import { messageOf } from '../shared/errors'
import { LOCAL_HOST, type SessionId } from '../shared/session'
import type { Settings } from '../shared/settings'
import { AttentionList } from './attention/attention-list'
import { followNotifications } from './attention/follow-notifications'
import type { Client, Line, Transport } from './clients/client'
import { Clients } from './clients/clients'
import { AWAKE_SESSIONS, awakeSessions, type Carried, Duties, limitedSessions } from './duties/duties'
import { reportLostConnections } from './health/lost-connections'
import { StoppedWork } from './health/stopped-work'
import { watchSurroundings } from './health/surroundings'
import { hintAtTmuxInRc } from './health/tmux-in-rc'
import { dispatcher } from './ipc/dispatch'
import { memoryHandlers } from './ipc/memory'
import { outputHandlers } from './ipc/output'
import { agentHandlers, sessionHandlers } from './ipc/sessions'
import { terminalHandlers } from './ipc/terminal'
import { workspaceHandlers } from './ipc/workspaces'
import { AppState } from './layout/app-state'
import { Placement } from './layout/placement'
import { WorkspaceStore } from './layout/workspace-store'
import { OnDemand } from './on-demand/on-demand'
import { attachmentHandlers } from './links/attachments'
import { Editing, findPath } from './links/links'
import { Facts } from './policies/facts'
import { MemoryMonitor } from './policies/memory-monitor'
import { PauseRunner } from './policies/pause-runner'
import { Reclaimer } from './policies/reclaimer'
import { PolicyRequests } from './policies/requests'
import { restQuietSessions } from './policies/resting'
import { PolicyRunner } from './policies/runner'
import { Connections } from './pty-manager/connections'
import { InputRouter } from './pty-manager/input-router'
import { adoptLoginPath } from './pty-manager/login-path'
import { Viewers } from './pty-manager/viewers'
import { followHosts } from './remote/follow-hosts'
import { Logins } from './remote/logins'
import { SettingsStore } from './settings/settings-store'
import { followTasks } from './tasks/follow-tasks'
import { taskHandlers } from './tasks/handlers'
import { Reviews } from './tasks/reviews'
import { captionHandlers } from './titles/captions'
import { keepTitles } from './titles/keep-titles'
import { PortForwards } from './titles/port-forwards'
import { BrowserAccess } from './web/browser-access'

/** How long disposing waits for another host's answers. */
const SILENT_HOST_MS = 1500

/** Looks after one data dir's sessions for any number of clients, including none. It needs no Electron. */
export interface Service {
  readonly sessions: Sessions
  readonly clients: Clients
  readonly settings: SettingsStore
  readonly workspaces: WorkspaceStore
  readonly placement: Placement
  readonly attention: AttentionList
  readonly requests: PolicyRequests
  readonly duties: Duties
  readonly browsers: BrowserAccess
  /** The global settings, with the overrides of the workspace that shows this session. */
  readonly settingsOf: (id: SessionId) => Settings
  connect(transport: Transport): Line
  /** Attaches to tmux, or says what the user has to mend first. Call it again to retry. */
  start(): Promise<Readiness>
  /** Closes every client, delivers their last keys, saves, and lets go of tmux. No session is affected. */
  dispose(): Promise<void>
}

export interface ServiceOptions {
  /** For a caller that reads it before there is a service, as the window does for its size. */
  state?: AppState
  /** Resolves once the user's own PATH is known. */
  pathReady?: Promise<void>
  /** What the duties of the last service left for this one. */
  carried?: Carried
  /** The port for browsers, in place of the setting. */
  port?: number
}

/** Only one may run for a data dir, since a tmux server must never have two control clients. */
export function createService(installation: Installation, options: ServiceOptions = {}): Service {
  const { dataDir, log } = installation
  const { state = new AppState(installation), pathReady } = options
  const timers = new Timers(log.warn)
  let disposing: Promise<void> | undefined
  const clients = new Clients()
  const { notify, broadcast } = clients
  const sessions = new Sessions(installation)
  const { monitor } = sessions
  const tasks = new Tasks(installation, sessions)
  const duties = new Duties(log, options.carried)
  duties.add(AWAKE_SESSIONS, awakeSessions(monitor))
  duties.add('limited sessions', limitedSessions(monitor))
  const settings = new SettingsStore(dataDir, notify)
  const workspaces = new WorkspaceStore(installation, notify)
  const settingsOf = (id: SessionId): Settings => ({ ...settings.value, ...workspaces.overridesOf(id) })

  const connections = new Connections(installation, monitor)
  const input = new InputRouter(sessions, log)
  const lastTypedAt = (id: SessionId): number | null => input.lastTypedAt(id)
  const scrollbackLines = (id: SessionId): number => settingsOf(id).scrollbackLines
  const viewers = new Viewers({ sessions, connections, clients, log, scrollbackLines })
  const placement = new Placement({ sessions, tasks, workspaces, clients, settings, state, timers })
  const editing = new Editing(installation, () => settings.value)
  const logins = new Logins(installation, connections)
  const attention = new AttentionList({ sessions, clients, log, lastTypedAt })

  const memory = new MemoryMonitor({ sessions, settings, host: installation.local, timers })
  const onDemand = new OnDemand({ installation, sessions, notify, settingsOf, memory })
  duties.add('on-demand servers', onDemand.duty(timers))
  const { serverOf, stopperFor } = onDemand
  const facts = new Facts({ sessions, clients, viewers, lastTypedAt, settingsOf, serverOf })
  const reclaimer = new Reclaimer({ sessions, facts, viewers, input, notify, stopperFor })
  const requests = new PolicyRequests({ monitor, facts, memory, reclaimer })
  const pauses = new PauseRunner({ sessions, memory, timers, notify, settingsOf })
  const rest = restQuietSessions({
    sessions,
    viewers,
    settingsOf,
    log,
    isStopping: () => disposing !== undefined,
  })
  const runner = new PolicyRunner({ facts, memory, pauses, reclaimer, notify, rest })

  const agents = agentHandlers({ sessions, input, requests })
  const reviews = new Reviews({
    installation,
    clients,
    workspaces,
    editing,
    tell: async (id, text) => agents.tell(id, text),
  })

  const browsers = new BrowserAccess({ installation, settings, clients, timers, connect, port: options.port })
  duties.add('browser access', browsers.duty)

  monitor.start(connections, () => clients.all().length > 0)
  runner.start(timers)
  const stopped = new StoppedWork({ sessions, clients, state, timers })
  reportLostConnections({ connections, monitor, stopped, log, notify })
  hintAtTmuxInRc({ sessions, timers, notify })
  const stopWatching = watchSurroundings({ installation, connections, monitor, timers, notify })
  followNotifications({ monitor, attention, duties, timers, log })
  keepTitles(sessions, timers)
  const forwards = new PortForwards({ installation, monitor, connections, timers })
  followHosts({ sessions, connections, viewers, timers })
  followTasks({
    tasks,
    monitor,
    workspaces,
    clients,
    timers,
    connectedHosts: () => connections.connectedHosts(),
  })
  // The app may have moved since the running sessions were given their `tundra`.
  timers.run(() => sessions.installCommand())

  workspaces.on('changed', broadcast.workspaces.onChanged)
  memory.on('sample', broadcast.sessionMemory.onSample)
  attention.on('changed', () => broadcast.attention.onChanged(attention.items))
  monitor.on('changed', (changes) => {
    broadcast.sessions.onChanged(changes)
    for (const id of changes.removed) clients.forget(id)
  })
  settings.on('changed', (value) => {
    broadcast.settings.onChanged(value)
    runner.lookAgain()
    // Applies the settings for logs.
    for (const host of connections.connectedHosts()) monitor.tidy(host)
  })

  async function attach(): Promise<Readiness> {
    await pathReady
    const connection = connections.get(LOCAL_HOST)
    try {
      if (!connection.isConnected) {
        await installation.server(LOCAL_HOST).catch(adoptLoginPath)
        // Attaching is mostly waiting, and the records are cached for the first poll.
        await Promise.all([connection.connect(), sessions.records()])
      }
      await monitor.current(LOCAL_HOST)
      await duties.takeUp()
      return { ok: true, home: (await installation.local.info()).home }
    } catch (error) {
      if (error instanceof NoTmuxError)
        return { ok: false, problem: error.problem, installCommand: error.installCommand }
      return { ok: false, problem: messageOf(error), installCommand: null }
    }
  }
  let attaching: Promise<Readiness> | null = null
  const start = (): Promise<Readiness> => (attaching ??= attach().finally(() => (attaching = null)))

  function handlersFor(client: Client): Handlers {
    const { browser } = client.transport
    return {
      app: {
        connect: start,
        ready() {
          // A device that can do nothing about a notice must not be the one to get those that were held back.
          if (!browser?.readOnly) clients.welcome(client)
          client.events.sessionMemory.onSample(memory.latest)
        },
      },
      settings: { get: () => settings.value, set: (key, value) => settings.set(key, value) },
      sessions: sessionHandlers({ sessions, input, viewers, logins, requests, placement, onDemand }, client),
      terminal: terminalHandlers({ monitor, clients, connections, viewers, input }, client),
      sessionMemory: memoryHandlers({ sessions, input, memory, requests }, client),
      output: outputHandlers(sessions, client),
      workspaces: workspaceHandlers({ workspaces, placement, state }, client),
      agents,
      onDemand: onDemand.handlers,
      tasks: taskHandlers({
        tasks,
        sessions,
        timers,
        notify,
        markOnDemand: onDemand.handlers.mark,
        logIn: async (host) => (host === LOCAL_HOST ? undefined : logins.connect(host, client)),
      }),
      reviews: reviews.handlersFor(client),
      devices: browsers.handlers,
      links: {
        find: (id, guesses) => findPath(monitor.require(id), guesses),
        edit(id, place) {
          const { server, summary } = monitor.require(id)
          return editing.open(server.host, summary.cwd, place, client)
        },
      },
      attachments: attachmentHandlers(sessions, client, log),
      attention: {
        list: () => attention.items,
        clear: () => attention.clearNews(),
        notify: (id, text) => attention.addMessage(monitor.require(id).id, text),
      },
      captions: captionHandlers(monitor, forwards),
      remote: {
        hosts: () => installation.configuredHosts(),
        connect: (host) => logins.connect(host, client),
        answer: (id, answer) => logins.answer(id, answer),
      },
    }
  }

  const callsUnderWay = new Set<Promise<unknown>>()

  function connect(transport: Transport): Line {
    const client = clients.add(transport)
    if (disposing) clients.close(client)
    const dispatch = dispatcher(serviceContract, handlersFor(client), log, client.events.app.onNotice)
    return {
      client,
      close: () => clients.close(client),
      call(channel, args) {
        if (client.closed.aborted)
          return Promise.resolve({ ok: false, message: 'The connection to Tundra is closed' })
        const answer = dispatch(channel, args).finally(() => callsUnderWay.delete(answer))
        callsUnderWay.add(answer)
        return answer
      },
    }
  }

  async function dispose(): Promise<void> {
    for (const client of clients.all()) clients.close(client)
    stopWatching()
    settings.dispose()
    reclaimer.stop()
    const dropTimer = setTimeout(() => connections.dropRemoteHosts(), SILENT_HOST_MS)
    // Keys that wait for a wake are among these calls.
    await Promise.all([...callsUnderWay, attaching, timers.dispose()])
    await input.dispose()
    await forwards.dispose().catch(log.warn)
    await duties.release()
    await monitor.dispose()
    clearTimeout(dropTimer)
    await Promise.all([workspaces.saved, state.saved, sessions.ledger.entries()])
    await connections.close()
  }

  return {
    sessions,
    clients,
    settings,
    workspaces,
    placement,
    attention,
    requests,
    duties,
    browsers,
    settingsOf,
    connect,
    start,
    dispose: () => (disposing ??= dispose()),
  }
}
