import { coalesce } from '../../core/scheduling/queues'
import type { Timers } from '../../core/scheduling/timers'
import type { Sessions } from '../../core/sessions/sessions'
import type { Tasks } from '../../core/tasks/tasks'
import type { CanvasView } from '../../shared/bridge/workspaces'
import { boundsOf, overlaps, visibleWorld } from '../../shared/geometry'
import {
  type CanvasNode,
  entryOf,
  type LayoutPatch,
  nodesIn,
  oldestFirst,
  patchOf,
  removalOf,
} from '../../shared/layout'
import { isContainer, isTransient, nodeForSession, sessionsAmong } from '../../shared/node-formats'
import { boxFor, bundledFontCell } from '../../shared/cells'
import { placeFor, type Scene, tidied } from '../../shared/placing'
import { isRecent } from '../../shared/recency'
import { LOCAL_HOST, type SessionId } from '../../shared/session'
import type { SessionView } from '../../shared/session-view'
import { checkSettings } from '../../shared/settings'
import type { Client } from '../clients/client'
import type { Clients } from '../clients/clients'
import type { SettingsStore } from '../settings/settings-store'
import type { AppState } from './app-state'
import { placeInTask } from './task-frames'
import type { WorkspaceStore } from './workspace-store'

/** A script's command stays in sight for a moment after it ends, but only the last few do. */
const LINGER_MS = 5000
const MOST_LINGERING = 3
/** A client gives a terminal its node a moment after it has created the session. */
const SETTLE_MS = 10_000
/** Finding a place takes longer the more nodes there are, so more new terminals than this are placed as one grid. */
const MOST_PLACED_SINGLY = 12
/** The size of the canvas in a window that has never been opened. */
const DEFAULT_CANVAS = { width: 1400, height: 820 }

const endedAt = ({ startedAt, runtimeMs }: SessionView): number => Date.parse(startedAt) + runtimeMs

/** Gives each of these nodes a free place in the scene, in front of the others. */
function placeAll(added: CanvasNode[], scene: Scene): CanvasNode[] {
  const z = Math.max(0, ...scene.nodes.map((node) => node.z)) + 1
  if (added.length > MOST_PLACED_SINGLY) {
    const grid = tidied(added, scene.view)
    const bounds = boundsOf(grid)
    const { x, y } = placeFor(bounds, scene)
    return grid.map((node) => ({ ...node, x: node.x + x - bounds.x, y: node.y + y - bounds.y, z }))
  }
  const placed: CanvasNode[] = []
  for (const node of added) {
    const place = placeFor(node, { ...scene, nodes: [...scene.nodes, ...placed] })
    placed.push({ ...node, ...place, z: z + placed.length })
  }
  return placed
}

interface Parts {
  sessions: Sessions
  tasks: Tasks
  workspaces: WorkspaceStore
  clients: Clients
  settings: SettingsStore
  state: AppState
  timers: Timers
}

/**
 * Keeps the layout in step with sessions that start and end by themselves, whether or not a window is open.
 * A session with no node gets one, and a script's terminal or a shell that was left loses its node.
 */
export class Placement {
  private readonly sessions = new Map<SessionId, SessionView>()
  /** What each client is looking at, the latest report last. */
  private readonly views = new Map<Client, CanvasView>()
  /** Sessions that a client has created, and said that it will place itself. */
  private readonly promised = new Map<SessionId, Client>()
  /** Sessions that have had a node. One that has finished does not get a second. */
  private readonly hadNode = new Set<SessionId>()
  /** Work under way on a session, or with `null` on sessions whose ids are not known yet. */
  private readonly busy = new Set<{ id: SessionId | null }>()
  private readonly startedAt = Date.now()
  /** Until this machine's sessions have been listed, every node would seem to have lost its session. */
  private hasListed = false
  private isWaitingForLingering = false
  private readonly updateSoon: () => void

  constructor(private readonly parts: Parts) {
    const { sessions, workspaces, clients, timers } = parts
    const update = coalesce(async () => this.update())
    const updateRecords = coalesce(() => this.updateRecords())
    this.updateSoon = () => timers.run(update)
    sessions.monitor.on('changed', ({ updated, removed }) => {
      for (const view of updated) this.sessions.set(view.id, view)
      for (const id of removed)
        for (const table of [this.sessions, this.promised, this.hadNode]) table.delete(id)
      this.updateSoon()
    })
    sessions.monitor.on('refreshed', (host) => {
      if (this.hasListed || host !== LOCAL_HOST) return
      this.hasListed = true
      this.updateSoon()
    })
    workspaces.on('changed', ({ patch }) => {
      // Not at once, or later listeners would hear of the next change before this one.
      queueMicrotask(() => timers.run(() => this.makeWayFor(patch)))
      this.updateSoon()
      timers.run(updateRecords)
    })
    clients.on('closed', (client) => {
      this.views.delete(client)
      this.updateSoon()
    })
  }

  noteView(client: Client, view: CanvasView): void {
    this.views.delete(client)
    if (!client.closed.aborted && view.view.width > 0 && view.view.height > 0) this.views.set(client, view)
  }

  /**
   * Neither adds nor removes a session's node while `work` closes or reopens it. With `null`, this covers the
   * sessions that `work` creates as already placed.
   */
  async leaveAlone<T>(id: SessionId | null, work: () => Promise<T>): Promise<T> {
    const entry = { id }
    this.busy.add(entry)
    try {
      return await work()
    } finally {
      this.busy.delete(entry)
      this.updateSoon()
    }
  }

  /** For a session that this client will place itself. It gets a node here only if the client goes without doing so. */
  leaveTo<T extends { id: SessionId }>(client: Client, create: () => Promise<T>): Promise<T> {
    return this.leaveAlone(null, async () => {
      const session = await create()
      this.promised.set(session.id, client)
      return session
    })
  }

  private update(): void {
    if (!this.hasListed) return
    const { workspaces, sessions, timers } = this.parts
    const all = [...this.sessions.values()]
    const busy = new Set([...this.busy].map(({ id }) => id))
    const lingering = all
      .filter(({ state, placed, shellWasLeft }) => state === 'exited' && !placed && !shellWasLeft)
      .filter((session) => isRecent(endedAt(session), LINGER_MS))
      .sort((a, b) => endedAt(a) - endedAt(b))
      .slice(-MOST_LINGERING)

    const isOver = (node: CanvasNode, id: SessionId): boolean => {
      const session = this.sessions.get(id)
      if (!isTransient(node)) return session?.shellWasLeft === true
      if (session) return session.state === 'exited' && !lingering.includes(session)
      // Its host may not have been asked yet.
      return !sessions.monitor.records().some((record) => record.id === id && !record.ended)
    }
    const shown = new Set<SessionId>()
    const over: string[] = []
    for (const node of Object.values(workspaces.layout.nodes))
      for (const id of sessionsAmong([node])) {
        shown.add(id)
        this.hadNode.add(id)
        this.promised.delete(id)
        if (!busy.has(id) && isOver(node, id)) over.push(node.id)
      }
    if (over.length > 0) workspaces.change({ nodes: removalOf(over) })

    const needsNode = (session: SessionView): boolean => {
      const { id, state, placed } = session
      if (shown.has(id) || busy.has(id) || (placed && busy.has(null))) return false
      if (this.promised.get(id)?.closed.aborted === false) return false
      if (state !== 'exited') return true
      return lingering.includes(session) && !this.hadNode.has(id) && endedAt(session) > this.startedAt
    }
    this.add(all.filter(needsNode))

    if (lingering.length === 0 || this.isWaitingForLingering) return
    this.isWaitingForLingering = true
    timers.after(LINGER_MS / 5, () => {
      this.isWaitingForLingering = false
      this.updateSoon()
    })
  }

  private add(sessions: SessionView[]): void {
    if (sessions.length === 0) return
    const { workspaces } = this.parts
    const { workspace, cell, ...seen } = this.userView()
    const added: CanvasNode[] = []
    for (const session of sessions) {
      const node = {
        ...nodeForSession(session.id, { x: 0, y: 0, ...boxFor(session, cell) }, !session.placed),
        workspace,
      }
      const task =
        session.task &&
        this.parts.tasks.records().find(({ id, state }) => id === session.task && state !== 'removed')
      if (task) workspaces.change({ nodes: placeInTask(node, task, workspaces.layout.nodes, seen) })
      else added.push(node)
    }
    if (added.length === 0) return
    const nodes = nodesIn(workspaces.layout.nodes, workspace)
    workspaces.change({ nodes: patchOf(placeAll(added, { ...seen, nodes })) })
  }

  /** A client can add a node before it has heard of a script's terminal in the same place. The script's then moves. */
  private makeWayFor({ nodes: changes = {} }: LayoutPatch): void {
    const { workspaces } = this.parts
    const added = Object.values(changes).flatMap((change) => {
      const node = change?.id === undefined ? undefined : entryOf(workspaces.layout.nodes, change.id)
      return node && !isTransient(node) && !isContainer(node) ? node : []
    })
    if (added.length === 0) return
    for (const node of Object.values(workspaces.layout.nodes).filter(isTransient)) {
      if (!added.some((other) => other.workspace === node.workspace && overlaps(other, node))) continue
      const nodes = nodesIn(workspaces.layout.nodes, node.workspace).filter((other) => other !== node)
      const place = placeFor(node, { nodes, view: this.userView().view, selected: [] }, node)
      workspaces.change({ nodes: { [node.id]: place } })
    }
  }

  /** What the user is looking at or, with no window open, will see when one opens. */
  private userView(): CanvasView {
    const { workspaces, state, settings } = this.parts
    const all = workspaces.layout.workspaces
    const open = [...this.views].filter(([, { workspace }]) => entryOf(all, workspace))
    const latest = open.findLast(([{ transport }]) => transport.isFocused?.()) ?? open.at(-1)
    if (latest) return latest[1]

    const {
      id,
      camera,
      settings: overrides,
    } = entryOf(all, state.value.activeWorkspace ?? '') ?? oldestFirst(all)[0]!
    const view = visibleWorld(camera, state.value.window ?? DEFAULT_CANVAS)
    const { fontSize, lineHeight } = { ...settings.value, ...checkSettings(overrides).values }
    return {
      workspace: id,
      view,
      zoom: camera.zoom,
      selected: [],
      cell: entryOf(state.value.cells, id) ?? bundledFontCell(fontSize, lineHeight),
    }
  }

  /** Keeps each record's `placed` in step with the layout, since the CLI must not delete a session that is shown. */
  private async updateRecords(): Promise<void> {
    const { sessions, workspaces } = this.parts
    const kept = new Set(
      sessionsAmong(Object.values(workspaces.layout.nodes).filter((node) => !isTransient(node))),
    )
    for (const { id, record, ended } of sessions.monitor.all()) {
      const placed = kept.has(id)
      const mayChange = placed || (ended && Date.now() - record.startedAt > SETTLE_MS)
      if (placed !== record.placed && mayChange) await sessions.update(id, { placed })
    }
  }
}
