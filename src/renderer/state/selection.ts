import { create } from 'zustand'
import { centerOf, contains, containsPoint, type Guide, type Rect } from '../../shared/geometry'
import type { CanvasNode } from '../../shared/layout'
import { isContainer, sessionsAmong } from '../../shared/node-formats'
import type { SessionId } from '../../shared/session'
import { changeWithoutUndo, frontZ, keepNodes, nodeOf, shownNodes, useLayout } from './layout'

interface SelectionState {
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

export const EMPTY_SELECTION = {
  selected: [],
  focused: null,
  hovered: null,
  maximized: null,
  editing: null,
  finding: null,
  broadcast: [],
}

/** What the user has selected, focused and switched on in this window. None of it is saved. */
export const useSelection = create<SelectionState>(() => ({
  ...EMPTY_SELECTION,
  previous: null,
  showsHeat: false,
  showsMinimap: true,
  guides: [],
  marquee: null,
}))

/** A press on the canvas does not move the browser's focus, so a field has to be told to commit. */
function finishEditing(): void {
  if (useSelection.getState().editing === null) return
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur()
  useSelection.setState({ editing: null })
}

export function select(selected: string[]): void {
  finishEditing()
  useSelection.setState(({ focused, previous }) => ({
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
  if (node && node !== shownNodes().at(-1)) changeWithoutUndo({ [id]: { z: frontZ() } })
  useSelection.setState(({ focused, previous, maximized, broadcast }) => ({
    focused: id,
    previous: focused === id ? previous : (focused ?? previous),
    selected: broadcast.includes(id) ? broadcast : [id],
    maximized: maximized && id,
  }))
}

export const selectedNodes = (): CanvasNode[] =>
  useSelection.getState().selected.flatMap((id) => nodeOf(id) ?? [])

export function membersOf(group: CanvasNode, nodes = shownNodes()): CanvasNode[] {
  const isInside = (node: CanvasNode): boolean =>
    isContainer(node) ? contains(group, node) : containsPoint(group, centerOf(node))
  return isContainer(group) ? nodes.filter((node) => node.id !== group.id && isInside(node)) : []
}

export const withMembers = (nodes: CanvasNode[]): CanvasNode[] => [
  ...new Set(nodes.flatMap((node) => [node, ...membersOf(node)])),
]

/** The terminals that are selected, or are in a selected group. */
export const selectedTerminals = (): SessionId[] => sessionsAmong(withMembers(selectedNodes()))

/** The terminal that a command about one terminal applies to. */
export function currentTerminal(): SessionId | null {
  const nodes = selectedNodes()
  return useSelection.getState().focused ?? (nodes.length === 1 ? (sessionsAmong(nodes)[0] ?? null) : null)
}

/**
 * Forgets nodes that have left the open workspace. If the focused one has, the keyboard goes to the one used
 * before it.
 */
function dropMissingNodes(): void {
  const isHere = (id: string | null): id is string =>
    id !== null && nodeOf(id)?.workspace === useLayout.getState().activeId
  const { selected, focused, previous, broadcast, maximized, editing, finding } = useSelection.getState()
  if (
    [...selected, ...broadcast, focused, maximized, editing, finding].every((id) => id === null || isHere(id))
  )
    return
  const kept = (id: string | null): string | null => (isHere(id) ? id : null)
  useSelection.setState({
    selected: selected.filter(isHere),
    broadcast: broadcast.filter(isHere).length > 1 ? broadcast.filter(isHere) : [],
    focused: kept(focused),
    maximized: kept(maximized),
    editing: kept(editing),
    finding: kept(finding),
  })
  if (focused && !isHere(focused) && isHere(previous)) focusNode(previous)
}

export const keepSelectionValid = (): void => void useLayout.subscribe(dropMissingNodes)
