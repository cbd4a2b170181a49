import { create } from 'zustand'
import { centerOf, distance, overlaps, visibleWorld } from '../../shared/geometry'
import { sessionsAmong } from '../../shared/node-formats'
import type { SessionId } from '../../shared/session'
import { tundra } from '../state/bridge'
import { useCamera } from '../state/camera'
import { shownNodes, useLayout } from '../state/layout'
import { selectedNodes, useSelection } from '../state/selection'

export type Detail = 'live' | 'preview' | 'card'

/**
 * The zoom at which each level of detail starts. A level ends at a slightly lower zoom, so that it does not
 * flicker.
 */
const THRESHOLDS = { live: 0.48, preview: 0.22 }
const HYSTERESIS = 0.88
/** More xterms than this make panning slow, so the furthest from the centre stay previews. */
const MOST_LIVE = 16
/** How long other terminals wait for the focused one. The first xterm after a launch takes longer to make. */
const HEAD_START_MS = { launch: 350, later: 130 }

export function detailAt(zoom: number, current: Detail): Detail {
  if (zoom >= THRESHOLDS.live * (current === 'live' ? HYSTERESIS : 1)) return 'live'
  return zoom >= THRESHOLDS.preview * (current === 'card' ? 1 : HYSTERESIS) ? 'preview' : 'card'
}

interface DetailState {
  detail: Detail
  /** The zoom at which the camera last settled. */
  zoom: number
  inView: Set<SessionId>
  live: Set<SessionId>
  /** Live terminals whose xterm has its contents. Until then the map still shows their preview. */
  drawn: Set<SessionId>
  isWindowVisible: boolean
}

export const useDetail = create<DetailState>(() => ({
  detail: 'live',
  zoom: 1,
  inView: new Set(),
  live: new Set(),
  drawn: new Set(),
  isWindowVisible: true,
}))

export function setDrawn(id: SessionId, isDrawn: boolean): void {
  const { drawn } = useDetail.getState()
  if (drawn.has(id) !== isDrawn)
    useDetail.setState({
      drawn: new Set(isDrawn ? [...drawn, id] : [...drawn].filter((other) => other !== id)),
    })
}

function terminalsInView(): SessionId[] {
  const { camera, viewport } = useCamera.getState()
  const view = visibleWorld(camera, viewport)
  const away = (node: typeof view): number => distance(centerOf(node), centerOf(view))
  return sessionsAmong(
    shownNodes()
      .filter((node) => overlaps(node, view))
      .sort((a, b) => away(a) - away(b)),
  )
}

let lastReport = ''
let headStartUntil = 0

/** An xterm takes a few frames to make, so the other terminals wait a moment while the focused one gets its own. */
export function waitsForFocusedTerminal(id: SessionId): boolean {
  const { focused } = useSelection.getState()
  return id !== focused && performance.now() < headStartUntil
}

function update(): void {
  const { camera, isMoving } = useCamera.getState()
  const { focused, maximized } = useSelection.getState()
  const before = useDetail.getState()
  const settled = isMoving ? before : { detail: detailAt(camera.zoom, before.detail), zoom: camera.zoom }
  const inView = !before.isWindowVisible ? [] : maximized ? [maximized] : terminalsInView()
  const wanted = isMoving ? [...before.live] : settled.detail === 'live' ? inView.slice(0, MOST_LIVE) : []
  const readable = wanted.filter((id) => before.live.has(id) || !waitsForFocusedTerminal(id))
  const live = new Set(focused && before.isWindowVisible ? [focused, ...readable] : readable)
  const onScreen = inView.filter((id) => settled.detail !== 'card' || live.has(id))

  const report = {
    live: [...live].sort(),
    onScreen: onScreen.sort(),
    selected: sessionsAmong(selectedNodes()),
    focused,
  }
  const summary = JSON.stringify([report, settled.detail, settled.zoom, inView.toSorted()])
  if (summary === lastReport) return
  lastReport = summary
  useDetail.setState({ detail: settled.detail, zoom: settled.zoom, inView: new Set(inView), live })
  tundra.terminal.report(report)
}

function giveHeadStart(ms: number): void {
  headStartUntil = Math.max(headStartUntil, performance.now() + ms)
  setTimeout(update, ms + 1)
}

/** Decides how much of each terminal is drawn, and tells main what the user can see. */
export function followDetail(): void {
  useCamera.subscribe(({ isMoving }) => isMoving || update())
  useLayout.subscribe(update)
  useSelection.subscribe((now, before) => {
    if (now.focused && now.focused !== before.focused && !useDetail.getState().live.has(now.focused))
      giveHeadStart(HEAD_START_MS.later)
    if (
      now.focused !== before.focused ||
      now.selected !== before.selected ||
      now.maximized !== before.maximized
    )
      update()
  })
  tundra.app.onWindowVisible((isWindowVisible) => {
    useDetail.setState({ isWindowVisible })
    update()
  })
  giveHeadStart(HEAD_START_MS.launch)
  update()
}
