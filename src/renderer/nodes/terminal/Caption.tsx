import { GitBranch } from 'lucide-react'
import { Fragment, type ReactNode } from 'react'
import { LOCAL_HOST, type SessionId } from '../../../shared/session'
import type { SessionView } from '../../../shared/session-view'
import { useDetail } from '../../canvas/detail'
import { tundra } from '../../state/bridge'
import { useCamera } from '../../state/camera'
import { forgetCaptions, readDueCaptions, useCaption } from '../../state/captions'
import { isBrowser } from '../../state/link'
import { nodeOf } from '../../state/layout'
import { useSessions } from '../../state/sessions'
import { useGlobalSettings } from '../../state/settings'
import { attempt } from '../../ui/notices'
import { SMALLEST_CAPTIONED_PX } from './paint-terminal'

const LOOK_EVERY_MS = 1000
/** A title bar has room for this many. The palette lists them all. */
const MOST_PORTS = 4

/** The terminals whose captions can be seen: on the canvas, or all of them in the sidebar. */
function captioned(): SessionId[] {
  const { isWindowVisible, inView, zoom, detail } = useDetail.getState()
  if (!isWindowVisible || useCamera.getState().isMoving) return []
  if (useGlobalSettings.getState().showSidebar) return Object.keys(useSessions.getState().byId)
  return [...inView].filter(
    (id) => detail !== 'card' || (nodeOf(id)?.height ?? 0) * zoom >= SMALLEST_CAPTIONED_PX,
  )
}

export function followCaptions(): void {
  setInterval(() => readDueCaptions(captioned()), LOOK_EVERY_MS)
  tundra.sessions.onChanged(({ removed }) => forgetCaptions(removed))
}

export function openPort(id: SessionId, port: number): void {
  attempt(`Port ${port} was not opened`, async () =>
    tundra.app.openLink(await tundra.captions.portUrl(id, port)),
  )
}

function PortLink({ session, port, text }: { session: SessionView; port: number; text: string }): ReactNode {
  const { id, host } = session
  // Tundra passes on no port to a browser, which may be on another machine.
  if (isBrowser()) return <span className="muted figure">{text}</span>
  return (
    <button
      className="port-link"
      aria-label={`Open port ${port}`}
      title={host === LOCAL_HOST ? 'Open in the browser' : `Forward from ${host}, and open in the browser`}
      onPointerDown={(event) => event.stopPropagation()}
      onClick={() => openPort(id, port)}
    >
      {text}
    </button>
  )
}

/** The branch and the ports in a title bar. */
export function Caption({ session }: { session: SessionView }): ReactNode {
  const { id, onDemand } = session
  const { branch, ports } = useCaption(id)
  const others = ports.filter((port) => !onDemand?.ports.includes(port))
  return (
    <>
      {branch && (
        <span className="terminal-branch muted" title={`Git branch ${branch}`}>
          <GitBranch aria-hidden />
          <span className="clipped">{branch}</span>
        </span>
      )}
      {others.length > 0 && (
        <span className="terminal-ports">
          {others.slice(0, MOST_PORTS).map((port) => (
            <PortLink key={port} session={session} port={port} text={`:${port}`} />
          ))}
          {others.length > MOST_PORTS && (
            <span className="muted" title={others.slice(MOST_PORTS).join(', ')}>
              +{others.length - MOST_PORTS}
            </span>
          )}
        </span>
      )}
      {onDemand && (
        <span className="chip clipped" title={onDemand.problem ?? onDemand.command}>
          <span>
            On demand ·{' '}
            {onDemand.ports.map((port, at) => (
              <Fragment key={port}>
                {at > 0 && ', '}
                <PortLink session={session} port={port} text={String(port)} />
              </Fragment>
            ))}
          </span>
        </span>
      )}
    </>
  )
}
