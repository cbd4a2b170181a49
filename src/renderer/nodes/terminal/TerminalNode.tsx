import type { CSSProperties, DragEvent, ReactNode } from 'react'
import { join as shellJoin } from 'shlex'
import { useDetail } from '../../canvas/detail'
import { zoomToFit } from '../../canvas/navigate'
import { startMove } from '../../canvas/node-gestures'
import { NodeFrame } from '../../canvas/NodeFrame'
import { tundra } from '../../state/bridge'
import type { CanvasNode } from '../../state/layout-patches'
import { heatOf, useMemory } from '../../state/memory'
import { focusNode, useView } from '../../state/selection'
import { isResting, useSession } from '../../state/sessions'
import { statusOf } from '../../state/status'
import { AnswerBox } from './AnswerBox'
import { FindBar } from './FindBar'
import { LiveTerminal } from './LiveTerminal'
import { OutageBar } from './OutageBar'
import { obtainViewer } from './registry'
import { RestingBar } from './RestingBar'
import { TitleBar } from './TitleBar'
import { pasteInto } from './typing'

/** Narrower than this on screen, a card has room for an answer box only while it is pointed at. */
const ANSWER_BOX_PX = 100

function LiveContents({ node: { id, height }, isSmall }: { node: CanvasNode; isSmall: boolean }): ReactNode {
  const session = useSession(id)
  const isFinding = useView(({ finding }) => finding === id)
  const showsHeat = useView((state) => state.showsHeat)
  const heat = useMemory(({ sizes }) => (showsHeat ? heatOf(sizes[id]) : 0))
  return (
    <div
      className="terminal-frame"
      data-urgent={statusOf(session).isUrgent}
      data-resting={session && (isResting(session) || session.state === 'unknown')}
      data-small={isSmall || undefined}
      style={{ '--heat': heat, '--height': height } as CSSProperties}
    >
      <TitleBar id={id} />
      <LiveTerminal id={id} />
      {isFinding && <FindBar viewer={obtainViewer(id)} />}
      {session?.outage && <OutageBar host={session.host} outage={session.outage} />}
      {session && !session.outage && (isResting(session) || session.state === 'exited') && (
        <RestingBar session={session} />
      )}
    </div>
  )
}

export function TerminalNode({ node }: { node: CanvasNode }): ReactNode {
  const { id } = node
  const session = useSession(id)
  const isLive = useDetail(({ live }) => live.has(id))
  const isFocused = useView(({ focused }) => focused === id)
  const isBroadcast = useView(({ broadcast }) => broadcast.includes(id))
  const isPointedAt = useView(({ hovered, selected }) => hovered === id || selected.includes(id))
  const hasRoom = useDetail(({ inView, zoom }) => inView.has(id) && node.width * zoom >= ANSWER_BOX_PX)
  const isMaximized = useView(({ maximized }) => maximized === id)
  const level = useDetail(({ detail }) => detail)
  // The focused terminal keeps its xterm at any zoom, for the keyboard, but far out it is shown as a card.
  const detail = isMaximized || (isLive && level !== 'card') ? 'live' : level === 'card' ? 'card' : 'preview'

  const onDrop = (event: DragEvent): void => {
    event.preventDefault()
    const paths = [...event.dataTransfer.files].map((file) => tundra.files.pathOf(file)).filter(Boolean)
    focusNode(id)
    pasteInto(id, paths.length > 0 ? `${shellJoin(paths)} ` : event.dataTransfer.getData('text/plain'))
  }

  return (
    <NodeFrame
      node={node}
      isDetailed={isLive}
      data-session-id={id}
      data-state={session?.state}
      data-detail={detail}
      data-focused={isFocused || undefined}
      data-broadcast={isBroadcast || undefined}
      aria-description={statusOf(session).word}
      onPointerDown={detail === 'live' ? undefined : (event) => startMove(event, id)}
      onDoubleClick={level === 'live' || isMaximized ? undefined : () => zoomToFit([node])}
      onDragOver={(event) => event.preventDefault()}
      onDrop={onDrop}
    >
      {isLive && <LiveContents node={node} isSmall={level !== 'live' && !isMaximized} />}
      {detail !== 'live' && session?.question && (hasRoom || isPointedAt) && (
        <AnswerBox id={id} name={session.name} question={session.question} />
      )}
    </NodeFrame>
  )
}
