import type { Size } from '../../../shared/geometry'
import { nodeChanges } from '../../../shared/layout'
import { sessionsAmong } from '../../../shared/node-formats'
import { cellsIn } from '../../../shared/cells'
import type { SessionId, TerminalSize } from '../../../shared/session'
import { tundra } from '../../state/bridge'
import { useCamera } from '../../state/camera'
import { nodeOf, shownNodes, useLayout } from '../../state/layout'
import { useSelection } from '../../state/selection'
import { sessionOf } from '../../state/sessions'
import { attempt } from '../../ui/notices'
import { useFont } from './font'

/**
 * Programs redraw everything on each resize, so a session is resized only when its node has been still for
 * this long.
 */
const SETTLE_MS = 100

/** What fits in a node of this size, as the terminal's xterm measures it; `undefined` if it has none on screen. */
type LiveMeasure = (id: SessionId, box: Size) => TerminalSize | undefined

/** Gives a session the size of its node, or of the window while it is maximised. */
async function fit(id: SessionId, isResizing: boolean, measureLive: LiveMeasure): Promise<void> {
  const [node, session] = [nodeOf(id), sessionOf(id)]
  if (!node || !session) return
  const box = useSelection.getState().maximized === id ? useCamera.getState().viewport : node
  // While an earlier resize is under way, the size that the session reports is out of date.
  const isNew = ({ cols, rows }: TerminalSize): boolean =>
    isResizing || cols !== session.cols || rows !== session.rows
  // Measuring the xterm lays the page out, which typing must not cause.
  const expected = cellsIn(box, useFont.getState().cell)
  const size = (isNew(expected) && measureLive(id, box)) || expected
  if (isNew(size)) await tundra.terminal.resize(id, size)
}

/**
 * A terminal has one size for all clients, so this one sets it only when its own user does something to that
 * terminal: resizes its node, maximises it, goes to it, types in it, or changes the font. Looking never does.
 */
export function followSizes(measureLive: LiveMeasure): void {
  const due = new Set<SessionId>()
  const resizing = new Map<SessionId, Promise<void>>()
  let timer: number | undefined

  const fitNow = (id: SessionId): void => {
    due.delete(id)
    const done = fit(id, resizing.has(id), measureLive).finally(
      () => resizing.get(id) === done && resizing.delete(id),
    )
    resizing.set(id, done)
    attempt('The terminal could not be resized', () => done)
  }
  // Another workspace may have another font, so its terminals wait until it is open.
  const fitDue = (): void => {
    if (!useLayout.getState().gesture)
      for (const id of sessionsAmong(shownNodes())) if (due.has(id)) fitNow(id)
  }
  const fitSoon = (...ids: (SessionId | null)[]): void => {
    for (const id of ids) if (id) due.add(id)
    clearTimeout(timer)
    if (due.size > 0) timer = window.setTimeout(fitDue, SETTLE_MS)
  }
  // The font may also have changed while the app was closed, or while another workspace was open.
  const fitToFont = (): void =>
    attempt('The terminals could not be resized', async () => {
      const ids = sessionsAmong(shownNodes())
      const isNew = await tundra.workspaces.storeCell(useLayout.getState().activeId, useFont.getState().cell)
      if (isNew) fitSoon(...ids)
    })

  useLayout.subscribe((now, before) => {
    if (now.activeId !== before.activeId) fitToFont()
    const edited = now.received === before.received ? nodeChanges(before.nodes, now.nodes) : {}
    const resized = Object.entries(edited).flatMap(([id, change]) =>
      (change?.width ?? change?.height ?? change?.workspace) ? now.nodes[id]! : [],
    )
    fitSoon(...sessionsAmong(resized))
  })
  useFont.subscribe(fitToFont)
  useSelection.subscribe((now, before) => {
    if (now.maximized !== before.maximized) fitSoon(now.maximized, before.maximized)
    // A terminal also gets the keyboard with no help from the user, as at a launch.
    if (now.focused !== before.focused && navigator.userActivation.isActive) fitSoon(now.focused)
  })
  useCamera.subscribe(
    (now, before) => now.viewport !== before.viewport && fitSoon(useSelection.getState().maximized),
  )
  const fitOnTyping = ({ target, key, ctrlKey, metaKey }: KeyboardEvent): void => {
    const { focused } = useSelection.getState()
    const isTyping = (key.length === 1 || key === 'Enter') && !ctrlKey && !metaKey
    if (isTyping && focused && !due.has(focused) && (target as Element).closest('.xterm')) fitSoon(focused)
  }
  addEventListener('keydown', fitOnTyping, true)
  addEventListener('beforeunload', () => {
    const { maximized } = useSelection.getState()
    useSelection.setState({ maximized: null })
    if (maximized) fitNow(maximized)
    fitDue()
  })
  fitToFont()
}
