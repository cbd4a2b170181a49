import type { ServiceCalls } from '../../shared/bridge'
import { messageOf } from '../../shared/errors'
import {
  applyPatch,
  type CanvasNode,
  entryOf,
  isEmptyPatch,
  type Layout,
  type LayoutChange,
  layoutOf,
  type LayoutPatch,
  type NodesPatch,
  oldestFirst,
  patchBetween,
} from '../../shared/layout'
import { textOf } from '../../shared/node-formats'
import { showNotice } from '../ui/notices'
import { receiveChange, useLayout } from './layout'

export type LayoutService = Pick<ServiceCalls['workspaces'], 'load' | 'patch' | 'onChanged'>

type Loaded = Awaited<ReturnType<LayoutService['load']>>

/** A patch that has been sent. Once the service has accepted it, `revision` is one that includes it. */
interface SentPatch {
  patch: LayoutPatch
  revision: number
}

/** Two clients can each delete one of the last two workspaces. The service will refuse the later one. */
function applyUnlessEmptying(layout: Layout, patch: LayoutPatch): Layout {
  const next = applyPatch(layout, patch)
  return Object.keys(next.workspaces).length > 0 ? next : layout
}

/**
 * The patch that keeps what the current gesture has changed as the user sees it, whatever others do meanwhile.
 * A node that the user is typing in comes back even if it was removed.
 */
function heldByGesture(target: Layout): NodesPatch {
  const { nodes, gesture } = useLayout.getState()
  const held = Object.entries(gesture ?? {}).flatMap(([id, before]): [string, Partial<CanvasNode>][] => {
    const node = entryOf(nodes, id)
    if (!node || !before) return []
    const home = entryOf(target.workspaces, node.workspace)
    if (entryOf(target.nodes, id)) {
      const fields = Object.entries(node).filter(([field]) => Object.hasOwn(before, field))
      const workspace = home?.id ?? target.nodes[id]!.workspace
      return [[id, { ...Object.fromEntries(fields), workspace }]]
    }
    const wasTypedIn = textOf(node) !== textOf({ ...node, ...before } as CanvasNode)
    return wasTypedIn ? [[id, { ...node, workspace: (home ?? oldestFirst(target.workspaces)[0]!).id }]] : []
  })
  return Object.fromEntries(held)
}

/**
 * Keeps `useLayout` in step with the service, which owns the layout. The store shows the service's layout with
 * this client's unconfirmed edits on top, so an edit is seen at once, and one that is refused goes away.
 */
export class LayoutSync {
  /** The service's layout, as of `revision`. */
  private confirmed: Layout = { workspaces: {}, nodes: {} }
  private revision = 0
  private sent: SentPatch[] = []
  /** `confirmed` with the sent patches applied. Whatever differs from this in the store has yet to be sent. */
  private expected = this.confirmed
  /** While the layout is being loaded, the changes that have come meanwhile. */
  private early: LayoutChange[] | null = null

  constructor(private readonly service: LayoutService) {}

  /** Fills the store, and follows the service's changes from then on. */
  async open(): Promise<{ isFirstRun: boolean }> {
    this.service.onChanged((change) => (this.early ? this.early.push(change) : this.take(change)))
    return this.load(({ activeId }) => {
      this.expected = this.confirmed
      useLayout.setState({ ...this.confirmed, activeId })
    })
  }

  /** After a lost link. The service may be another one, whose revisions start anew. */
  async catchUp(): Promise<void> {
    this.sent = []
    await this.load(() => this.show())
  }

  private async load(show: (loaded: Loaded) => void): Promise<Loaded> {
    const early = (this.early ??= [])
    const loaded = await this.service.load()
    this.confirmed = layoutOf(loaded.workspaces)
    this.revision = loaded.revision
    this.early = null
    show(loaded)
    for (const change of early.splice(0)) this.take(change)
    return loaded
  }

  /** Sends the edits that have been made in the store since the last call. */
  send(): void {
    const { workspaces, nodes } = useLayout.getState()
    const patch = patchBetween(this.expected, { workspaces, nodes })
    if (isEmptyPatch(patch)) return
    this.expected = { workspaces, nodes }
    const entry = { patch, revision: Infinity }
    this.sent.push(entry)
    void this.service
      .patch(patch)
      .catch((error: unknown) => {
        showNotice({
          tone: 'error',
          title: 'Your change to the layout was not saved',
          detail: messageOf(error),
        })
        return -Infinity
      })
      .then((revision) => {
        entry.revision = revision
        this.show()
      })
  }

  private take({ revision, patch }: LayoutChange): void {
    if (revision <= this.revision) return
    this.confirmed = applyPatch(this.confirmed, patch)
    this.revision = revision
    this.show()
  }

  /** Only what differs is written to the store, so the echo of the client's own edit draws nothing again. */
  private show(): void {
    const shown = useLayout.getState()
    const unsent = patchBetween(this.expected, shown)
    this.sent = this.sent.filter(({ revision }) => revision > this.revision)
    this.expected = this.sent.reduce(
      (layout, { patch }) => applyUnlessEmptying(layout, patch),
      this.confirmed,
    )
    const edited = applyUnlessEmptying(this.expected, unsent)
    const change = patchBetween(shown, applyPatch(edited, { nodes: heldByGesture(edited) }))
    if (!isEmptyPatch(change)) receiveChange(change)
  }
}
