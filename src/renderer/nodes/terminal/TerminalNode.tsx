import {
  type CSSProperties,
  type DragEvent,
  type ReactNode,
  useEffect,
  useLayoutEffect,
  useRef,
  useState,
} from 'react'
import type { CanvasNode } from '../../../shared/layout'
import type { SessionId } from '../../../shared/session'
import type { SessionView } from '../../../shared/session-view'
import { useDetail } from '../../canvas/detail'
import { startMove } from '../../canvas/gestures'
import { restoreKeyboard } from '../../canvas/keyboard'
import { zoomToFit } from '../../canvas/navigate'
import { NodeFrame } from '../../canvas/NodeFrame'
import { tundra } from '../../state/bridge'
import { heatOf, sleepingServerText, useMemory } from '../../state/memory'
import { focusNode, useSelection } from '../../state/selection'
import { canWake, statusOf, useSession } from '../../state/sessions'
import { attempt } from '../../ui/notices'
import { AnswerBox } from './AnswerBox'
import { pasteTransfer, Uploads } from './attachments'
import { FindBar } from './FindBar'
import { OutageBar, PauseBar } from './SessionStatus'
import { TitleBar } from './TitleBar'
import { obtainViewer } from './viewer'

/** Narrower than this on screen, a card has room for an answer box only while it is pointed at. */
const ANSWER_BOX_PX = 100

function LiveTerminal({ id }: { id: SessionId }): ReactNode {
  const body = useRef<HTMLDivElement>(null)
  const isFocused = useSelection(({ focused }) => focused === id)
  const isDrawn = useDetail(({ drawn }) => drawn.has(id))

  useLayoutEffect(() => {
    const viewer = obtainViewer(id)
    viewer.show(body.current!)
    // A terminal keeps the Tab key, so Tab must not lead into one.
    viewer.xterm.textarea!.tabIndex = -1
    if (useSelection.getState().focused === id) restoreKeyboard()
    return () => viewer.park()
  }, [id])

  return (
    <div
      ref={body}
      className="terminal-body"
      data-drawn={isDrawn}
      data-takes-wheel={isFocused}
      onFocus={() => isFocused || focusNode(id)}
      onPointerDown={({ button }) => button === 0 && focusNode(id)}
      onMouseDownCapture={(event) => {
        // The middle button pans over this terminal, and a right-click in one of several selected terminals is
        // about all of them, so xterm must take neither.
        const isSelected = useSelection.getState().selected.includes(id)
        if (isFocused || !(event.button === 1 || (event.button === 2 && isSelected))) return
        event.preventDefault()
        event.stopPropagation()
      }}
      // On Linux, xterm takes the keyboard on a middle click, to be ready for a paste.
      onAuxClickCapture={(event) => isFocused || event.stopPropagation()}
      onWheel={({ target, currentTarget, nativeEvent }) => {
        // The padding around the text scrolls it too.
        if (target === currentTarget)
          currentTarget.querySelector('.xterm-screen')?.dispatchEvent(new WheelEvent('wheel', nativeEvent))
      }}
    />
  )
}

/** The buttons on a terminal that is asleep or has finished. No command runs again unless the user asks. */
function RestartBar({ session }: { session: SessionView }): ReactNode {
  const { id, state, runsShell, agent, resumeFailed, onDemand, endedBecause } = session
  const [interrupted, setCommand] = useState<string | null>(null)
  const serverHint = onDemand?.wakesOnConnection ? sleepingServerText(session) : null
  const command = serverHint ? null : interrupted
  useEffect(() => {
    tundra.sessions.interruptedCommand(id).then(setCommand, () => setCommand(null))
  }, [id, state])

  const button = (label: string, work: () => Promise<void>): ReactNode => (
    <button
      className="button"
      onClick={() => {
        focusNode(id)
        attempt(`${label} failed`, work)
      }}
    >
      {label}
    </button>
  )
  const isFinished = state === 'exited'
  const hint = isFinished ? 'The shell has ended' : agent ? 'Type to resume' : (serverHint ?? 'Type to wake')
  return (
    <div className="wake-bar surface">
      {endedBecause && <p role="status">Ended because {endedBecause}.</p>}
      {command ? (
        <code className="clipped">{command}</code>
      ) : (
        <span className="muted clipped">{resumeFailed ? 'It did not resume' : hint}</span>
      )}
      {(command || isFinished) &&
        button(command || !runsShell ? 'Start again' : 'New shell', () =>
          tundra.sessions.startAgain(id, null),
        )}
      {!isFinished && agent && button('Use shell', () => tundra.agents.useShell(id))}
      {!isFinished && button(resumeFailed ? 'Try again' : 'Wake', () => tundra.sessions.wake(id))}
    </div>
  )
}

function LiveContents({ node: { id, height }, isSmall }: { node: CanvasNode; isSmall: boolean }): ReactNode {
  const session = useSession(id)
  const isFinding = useSelection(({ finding }) => finding === id)
  const showsHeat = useSelection((state) => state.showsHeat)
  const heat = useMemory(({ sizes }) => (showsHeat ? heatOf(sizes[id]) : 0))
  return (
    <div
      className="terminal-frame"
      data-urgent={statusOf(session).isUrgent}
      data-dimmed={session && (canWake(session) || session.state === 'unknown')}
      data-small={isSmall || undefined}
      style={{ '--heat': heat, '--height': height } as CSSProperties}
    >
      <TitleBar id={id} />
      <LiveTerminal id={id} />
      {isFinding && <FindBar viewer={obtainViewer(id)} />}
      {session?.outage && <OutageBar host={session.host} outage={session.outage} />}
      {session?.paused && !session.outage && <PauseBar session={session} />}
      {session && !session.outage && !session.paused && (canWake(session) || session.state === 'exited') && (
        <RestartBar session={session} />
      )}
    </div>
  )
}

export function TerminalNode({ node }: { node: CanvasNode }): ReactNode {
  const { id } = node
  const session = useSession(id)
  const isLive = useDetail(({ live }) => live.has(id))
  const isFocused = useSelection(({ focused }) => focused === id)
  const isBroadcast = useSelection(({ broadcast }) => broadcast.includes(id))
  const isPointedAt = useSelection(({ hovered, selected }) => hovered === id || selected.includes(id))
  const hasRoom = useDetail(({ inView, zoom }) => inView.has(id) && node.width * zoom >= ANSWER_BOX_PX)
  const isMaximized = useSelection(({ maximized }) => maximized === id)
  const level = useDetail(({ detail }) => detail)
  // The focused terminal keeps its xterm at any zoom, for the keyboard, but far out it is shown as a card.
  const detail = isMaximized || (isLive && level !== 'card') ? 'live' : level === 'card' ? 'card' : 'preview'

  const onDrop = (event: DragEvent): void => {
    event.preventDefault()
    focusNode(id)
    pasteTransfer(id, event.dataTransfer, true)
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
      {detail !== 'live' && (session?.question || session?.agent) && (hasRoom || isPointedAt) && (
        <AnswerBox session={session} />
      )}
      <Uploads id={id} />
    </NodeFrame>
  )
}
