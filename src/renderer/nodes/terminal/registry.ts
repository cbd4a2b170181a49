import type { SessionId } from '../../../shared/session'
import { tundra } from '../../state/bridge'
import { useLayout } from '../../state/layout'
import { useSettings } from '../../state/settings'
import { useTheme } from '../../ui/theme'
import { appearance } from './appearance'
import { useFont } from './metrics'
import { Viewer } from './viewer'

/** Every xterm, shown or parked. Main's policies decide when a parked one goes. */
const viewers = new Map<SessionId, Viewer>()

export const viewerOf = (id: SessionId | null): Viewer | undefined => (id ? viewers.get(id) : undefined)

export function obtainViewer(id: SessionId): Viewer {
  const viewer = viewers.get(id) ?? new Viewer(id)
  viewers.set(id, viewer)
  return viewer
}

function dispose(id: SessionId): void {
  viewers.get(id)?.dispose()
  viewers.delete(id)
}

function restyle(): void {
  const options = appearance()
  for (const { xterm } of viewers.values()) xterm.options = options
  const { terminal, 'terminal-text': text } = useTheme.getState()
  tundra.terminal.setColors({ foreground: text, background: terminal })
}

export function connectViewers(): void {
  tundra.terminal.onSnapshot(({ id, snapshot }) => viewers.get(id)?.restore(snapshot))
  tundra.terminal.onOutput(({ id, bytes }) => viewers.get(id)?.receive(bytes))
  // One that came back into view in the meantime has already asked for a new stream.
  tundra.terminal.onRelease((id) => viewers.get(id)?.isShown || dispose(id))
  useLayout.subscribe(({ nodes }) => {
    for (const id of viewers.keys()) {
      if (nodes[id]) continue
      dispose(id)
      tundra.terminal.forget(id)
    }
  })
  for (const store of [useSettings, useTheme, useFont]) store.subscribe(restyle)
  restyle()
}
