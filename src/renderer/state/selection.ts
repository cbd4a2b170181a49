import { create } from 'zustand'
import { isContainer, sessionsAmong } from '../../shared/node-formats'
import type { SessionId } from '../../shared/session'
import { centerOf, contains, containsPoint, type Guide, type Rect } from './geometry'
import { change, frontZ, keepNodes, nodeOf, shownNodes, useLayout } from './layout'
import type { CanvasNode } from './layout-patches'

interface ViewState {
  selected: string[]
  /** The terminal that has the keyboard, and the one that had it before. */
  focused: SessionId | null
  previous: SessionId | null
  hovered: string | null
  maximized: SessionId | null
  /** The node whose name or text is being edited. */
  editing: string | null
  /** The terminal whose find bar is open. */
  finding: SessionId | null
  /** Terminals that all get what is typed into one of them. */
  broadcast: SessionId[]
  showsHeat: boolean
  showsMinimap: boolean
  guides: Guide[]
  marquee: Rect | null
}

export const NOTHING_CHOSEN = {
  selected: [],
  focused: null,
  hovered: null,
  maximized: null,
  editing: null,
  finding: null,
  broadcast: [],
}

/** What the user is doing on the canvas. None of it is saved. */
export const useView = create<ViewState>(() => ({
  ...NOTHING_CHOSEN,
  previous: null,
  showsHeat: false,
  showsMinimap: true,
  guides: [],
  marquee: null,
}))

/** A press on the canvas does not move the browser's focus, so a field has to be told to commit. */
function finishEditing(): void {
  if (useView.getState().editing === null) return
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur()
  useView.setState({ editing: null })
}

export function select(selected: string[]): void {
  finishEditing()
  useView.setState(({ focused, previous }) => ({
    selected,
    focused: null,
    previous: focused ?? previous,
    maximized: null,
  }))
}

export function focusNode(id: SessionId): void {
  finishEditing()
  keepNodes([id])
  const node = nodeOf(id)
  if (node && node !== shownNodes().at(-1)) change({ [id]: { ...node, z: frontZ() } })
  useView.setState(({ focused, previous, maximized, broadcast }) => ({
    focused: id,
    previous: focused === id ? previous : (focused ?? previous),
    selected: broadcast.includes(id) ? broadcast : [id],
    maximized: maximized && id,
  }))
}

export const selectedNodes = (): CanvasNode[] => useView.getState().selected.flatMap((id) => nodeOf(id) ?? [])

export function membersOf(group: CanvasNode, nodes = shownNodes()): CanvasNode[] {
  const isInside = (node: CanvasNode): boolean =>
    isContainer(node) ? contains(group, node) : containsPoint(group, centerOf(node))
  return isContainer(group) ? nodes.filter((node) => node.id !== group.id && isInside(node)) : []
}

export const withMembers = (nodes: CanvasNode[]): CanvasNode[] => [
  ...new Set(nodes.flatMap((node) => [node, ...membersOf(node)])),
]

/** Those selected, and those in selected groups. */
export const selectedTerminals = (): SessionId[] => sessionsAmong(withMembers(selectedNodes()))

/** The terminal that a command about one terminal applies to. */
export function currentTerminal(): SessionId | null {
  const nodes = selectedNodes()
  return useView.getState().focused ?? (nodes.length === 1 ? (sessionsAmong(nodes)[0] ?? null) : null)
}

/** The view must not point at nodes that have gone. The keyboard goes back to the terminal before. */
function reconcileView(): void {
  const isHere = (id: string | null): id is string =>
    id !== null && nodeOf(id)?.workspace === useLayout.getState().activeId
  const { selected, focused, previous, broadcast, maximized, editing, finding } = useView.getState()
  if (
    [...selected, ...broadcast, focused, maximized, editing, finding].every((id) => id === null || isHere(id))
  )
    return
  const kept = (id: string | null): string | null => (isHere(id) ? id : null)
  useView.setState({
    selected: selected.filter(isHere),
    broadcast: broadcast.filter(isHere).length > 1 ? broadcast.filter(isHere) : [],
    focused: kept(focused),
    maximized: kept(maximized),
    editing: kept(editing),
    finding: kept(finding),
  })
  if (focused && !isHere(focused) && isHere(previous)) focusNode(previous)
}

export const followLayout = (): void => void useLayout.subscribe(reconcileView)
