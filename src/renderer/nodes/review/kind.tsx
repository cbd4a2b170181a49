import { type ReactNode, useState } from 'react'
import { overlaps, visibleWorld } from '../../../shared/geometry'
import { type CanvasNode, entryOf } from '../../../shared/layout'
import { NEW_REVIEW_SIZE, worktreeOf } from '../../../shared/node-formats'
import { placeInGroup } from '../../../shared/placing'
import type { Folder } from '../../../shared/tasks'
import { useDetail } from '../../canvas/detail'
import { newBox } from '../../canvas/edits'
import { startMove } from '../../canvas/gestures'
import { ARRANGING_COMMANDS, TASK_COMMANDS } from '../../canvas/menus'
import { reveal, switchWorkspace, zoomToFit } from '../../canvas/navigate'
import type { CanvasNodeOf, NodeKind } from '../../canvas/node-kind'
import { NodeFrame } from '../../canvas/NodeFrame'
import { tundra } from '../../state/bridge'
import { useCamera } from '../../state/camera'
import { edit, nodeOf, shownNodes, useLayout } from '../../state/layout'
import { select, selectedNodes, useSelection } from '../../state/selection'
import { taskIn, useTasks } from '../../state/tasks'
import { Counts } from '../../ui/Counts'
import { count } from '../../ui/words'
import { useRemembered } from './follow-review'
import { LiveReview } from './LiveReview'

type Review = CanvasNodeOf<'review'>

const nameOf = (node: Review, all = useTasks.getState().all): string =>
  taskIn(node, all)?.name ?? node.folder.split('/').at(-1)!

/** As for a terminal, this changes only once the camera has stopped. */
function useIsReadable(node: Review): boolean {
  const isLarge = useDetail(({ detail, isWindowVisible }) => detail === 'live' && isWindowVisible)
  const now = useCamera(({ camera, viewport, isMoving }) =>
    isMoving ? null : overlaps(node, visibleWorld(camera, viewport)),
  )
  const [isInView, setInView] = useState(false)
  if (now !== null && now !== isInView) setInView(now)
  return isLarge && isInView
}

/** All that is left of a review that is small or out of view. */
function Picture({ node, name }: { node: Review; name: string }): ReactNode {
  const picture = useRemembered((all) => entryOf(all, node.id)?.picture)
  const totals = useTasks(({ all, read }) => read[taskIn(node, all)?.id ?? '']) ?? picture
  const isCard = useDetail(({ detail }) => detail === 'card')
  return (
    <div
      className="review-frame review-picture"
      onPointerDown={(event) => startMove(event, node.id)}
      onDoubleClick={() => zoomToFit([node])}
    >
      <strong className="clipped">Review of {name}</strong>
      {totals && (
        <p className="muted">
          {totals.files > 0 ? count(totals.files, 'file') : 'No changes'} <Counts {...totals} />
        </p>
      )}
      {!isCard &&
        picture?.first.map((file) => (
          <p key={file.path}>
            <span className="clipped grow">{file.path}</span> <Counts {...file} />
          </p>
        ))}
    </div>
  )
}

function ReviewNode({ node }: { node: Review }): ReactNode {
  const isLive = useIsReadable(node)
  const name = useTasks(({ all }) => nameOf(node, all))
  return (
    <NodeFrame node={node} isDetailed={isLive} data-detail={isLive ? 'live' : 'picture'}>
      {isLive ? <LiveReview node={node} name={name} /> : <Picture node={node} name={name} />}
    </NodeFrame>
  )
}

function addReview(place: Folder): CanvasNode {
  const group = nodeOf(taskIn(place)?.id ?? '')
  if (group) switchWorkspace(group.workspace)
  const inGroup = group && placeInGroup(NEW_REVIEW_SIZE, group, shownNodes())
  const box = newBox(NEW_REVIEW_SIZE, group ?? selectedNodes()[0])
  const node: CanvasNode = { ...box, ...inGroup?.place, ...place, kind: 'review', id: crypto.randomUUID() }
  edit({ [node.id]: node, ...(inGroup && { [group.id]: inGroup.frame }) })
  return node
}

/** Goes to the review of the worktree that holds this folder, and first adds one if no workspace has it. */
export async function openReview(folder: Folder): Promise<void> {
  const place = await tundra.reviews.find(folder)
  const isOfPlace = (node: CanvasNode): boolean =>
    worktreeOf(node)?.host === place.host && worktreeOf(node)?.folder === place.folder
  const node = Object.values(useLayout.getState().nodes).find(isOfPlace) ?? addReview(place)
  switchWorkspace(node.workspace)
  select([node.id])
  useSelection.setState({ editing: node.id })
  reveal(node)
}

export const reviewKind: NodeKind<Review> = {
  Component: ReviewNode,
  smallestSize: { width: 520, height: 240 },
  titleOf: (node) => `Review: ${nameOf(node)}`,
  menu: [ARRANGING_COMMANDS, TASK_COMMANDS, ['close']],
  minimapFill: (_node, theme) => ({ color: theme.muted, opacity: 0.45 }),
}
