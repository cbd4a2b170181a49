import { create } from 'zustand'
import { type Point, type Rect, visibleWorld } from '../../shared/geometry'
import type { Camera } from '../../shared/workspace'

/** Detail changes only once the camera has been still for this long. */
const SETTLE_MS = 120
const FLIGHT_MS = 160

interface CameraState {
  camera: Camera
  /** The canvas element's place in the window. */
  viewport: Rect
  isMoving: boolean
}

/** The camera changes in every frame of a pan, so the canvas subscribes to this store outside React. */
export const useCamera = create<CameraState>(() => ({
  camera: { x: 0, y: 0, zoom: 1 },
  viewport: { x: 0, y: 0, width: innerWidth, height: innerHeight },
  isMoving: false,
}))

let settleTimer: number | undefined
let flight: { frame: number; to: Camera } | null = null

function show(camera: Camera): void {
  useCamera.setState({ camera, isMoving: true })
  clearTimeout(settleTimer)
  const settle = (): void => {
    if (!flight && useCamera.getState().camera === camera) useCamera.setState({ isMoving: false })
  }
  // Wheel events come with frames, so a slow frame must not pass for the end of a gesture.
  settleTimer = window.setTimeout(() => requestAnimationFrame(settle), SETTLE_MS)
}

export function moveCamera(camera: Camera): void {
  if (flight) cancelAnimationFrame(flight.frame)
  flight = null
  show(camera)
}

/** Puts the camera in its place, and counts it as still at once, because no further move is expected. */
export function placeCamera(camera: Camera): void {
  moveCamera(camera)
  useCamera.setState({ isMoving: false })
}

export function flyTo(to: Camera): void {
  if (matchMedia('(prefers-reduced-motion: reduce)').matches) return placeCamera(to)
  const from = useCamera.getState().camera
  const start = performance.now()
  const step = (): void => {
    const progress = (performance.now() - start) / FLIGHT_MS
    if (progress >= 1) return placeCamera(to)
    const mix = (key: keyof Camera): number => from[key] + (to[key] - from[key]) * (1 - (1 - progress) ** 3)
    moveCamera({ x: mix('x'), y: mix('y'), zoom: mix('zoom') })
    flight = { frame: requestAnimationFrame(step), to }
  }
  step()
}

/**
 * Where the camera is, or where its animation will end. A repeated key starts from here, so that no step is
 * lost.
 */
export const destination = (): Camera => flight?.to ?? useCamera.getState().camera

export const worldInView = (): Rect => visibleWorld(destination(), useCamera.getState().viewport)

export function pointerPosition({ clientX, clientY }: { clientX: number; clientY: number }): Point {
  const { viewport } = useCamera.getState()
  return { x: clientX - viewport.x, y: clientY - viewport.y }
}
