import type { ReactNode } from 'react'
import type { Size } from '../../shared/geometry'
import type { CanvasNode } from '../../shared/layout'
import type { KindName } from '../../shared/node-formats'
import type { Camera } from '../../shared/workspace'
import { focusNode, select } from '../state/selection'
import type { Theme } from '../ui/theme'

/** A store that can say when it has changed. */
export interface Source {
  subscribe(listener: () => void): () => void
}

export interface MapFrame {
  context: CanvasRenderingContext2D
  camera: Camera
  theme: Theme
}

/** Draws a kind on the map, the 2D canvas under the nodes' elements. */
export interface MapPainter<Node> {
  /** Is called for every frame with the kind's nodes in view. Returns true if it needs another frame to finish. */
  paint(frame: MapFrame, nodes: Node[]): boolean
  /** The stores that the picture depends on, besides the camera, the layout, the selection and the theme. */
  sources?: Source[]
  /** The stores whose changes are drawn even while the camera moves. */
  sourcesWhileMoving?: Source[]
}

/** For a kind that holds more than its place in the layout, such as a running program. */
export interface Closing {
  /** Asks the user if something would be lost. `isDeliberate` is true when one node was closed by itself. */
  confirm(ids: string[], isDeliberate: boolean): Promise<boolean>
  /** Is called just before the nodes leave the layout. */
  close(ids: string[]): Promise<void>
  /** Is called just before an undo or a redo brings them back. */
  reopen(ids: string[]): Promise<void>
}

/** All that the canvas knows about a kind of node. How it is stored is in `shared/node-formats.ts`. */
export interface NodeKind<Node = CanvasNode> {
  Component(this: void, props: { node: Node }): ReactNode
  smallestSize: Size
  /** The name that screen readers give the node. */
  titleOf(node: Node): string
  /** The context menu: command ids, in sections. Those that do not apply at the moment are left out. */
  menu: string[][]
  /** The palette lists the kind's nodes under this heading, by the first line of their text. */
  paletteHeading?: string
  map?: MapPainter<Node>
  minimapFill(node: Node, theme: Theme): { color: string; opacity: number }
  /** A kind that has this is focused, and gets the keys, where others are only selected. */
  takeKeyboard?(id: string): void
  /** Without this, closing only takes the node out of the layout. */
  closing?: Closing
  /** Is called once, when the canvas is first on screen, to start whatever keeps the kind's nodes up to date. */
  start?(): void
}

export type CanvasNodeOf<Name extends KindName> = CanvasNode & { kind: Name }

const kinds = new Map<string, NodeKind>()

/** The type asks for every kind that can be stored, so one cannot be forgotten. */
export function registerNodeKinds(all: { [Name in KindName]: NodeKind<CanvasNodeOf<Name>> }): void {
  for (const [name, kind] of Object.entries(all)) kinds.set(name, kind as NodeKind)
}

export const allKinds = (): NodeKind[] => [...kinds.values()]

export function kindOf(node: CanvasNode): NodeKind {
  const kind = kinds.get(node.kind)
  if (!kind) throw new Error(`"${node.kind}" is not a kind of node`)
  return kind
}

/** Every kind in the order of registration, each with its share of these nodes, which may be none. */
export const splitByKind = (nodes: CanvasNode[]): [NodeKind, CanvasNode[]][] =>
  [...kinds].map(([name, kind]) => [kind, nodes.filter((node) => node.kind === name)])

export const takesKeyboard = (node: CanvasNode): boolean => kindOf(node).takeKeyboard !== undefined

/** What a click on a node does. */
export function chooseNode(node: CanvasNode): void {
  if (takesKeyboard(node)) focusNode(node.id)
  else select([node.id])
}
