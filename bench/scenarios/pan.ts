import type { Page } from '@playwright/test'
import { measureBoth } from '../measure-both'
import type { Scenario } from '../scenario'
import { grid } from '../subjects/scene'
import type { RunningSubject } from '../subjects/subject'

const count = 100
// At this zoom the whole grid stays in the window through a full swing.
const scene = grid({ count, cols: 80, rows: 24, zoom: 0.15 })
const stepPx = 8
const stepsPerSwing = 12
const bareGround = { x: 40, y: 400 }
// A wheel event is acknowledged once a frame has taken it. With one at a time, every other frame has none.
const eventsInFlight = 3
const warmUpMs = 1000
const measuredMs = 5000

export const pan: Scenario = {
  name: 'pan',
  async run(subjects) {
    const figures = await measureBoth(subjects, scene, framesPerSecond)
    return [{ measure: `Panning ${count} terminals`, unit: 'fps', ...figures, target: { atLeast: 4 } }]
  },
}

async function framesPerSecond({ page }: RunningSubject): Promise<number> {
  await page.mouse.move(bareGround.x, bareGround.y)
  await checkThatWheelPans(page)

  let step = 0
  let swinging = true
  async function swing(): Promise<void> {
    while (swinging) {
      const outward = Math.floor(step++ / stepsPerSwing) % 2 === 0
      await page.mouse.wheel(outward ? -stepPx : stepPx, 0)
    }
  }
  const [rate] = await Promise.all([
    page.evaluate(watchFrameRate, { warmUpMs, measuredMs }).finally(() => (swinging = false)),
    ...Array.from({ length: eventsInFlight }, swing),
  ])
  return rate
}

/** A canvas that ignored the wheel would get a perfect score. */
async function checkThatWheelPans(page: Page): Promise<void> {
  // Bare ground at first, which the grid's left edge is then panned into.
  const clip = { x: scene.camera.x - 40, y: 200, width: 30, height: 300 }
  const before = await page.screenshot({ clip })
  await page.mouse.wheel(stepPx * stepsPerSwing, 0)
  await page.waitForTimeout(warmUpMs)
  if (before.equals(await page.screenshot({ clip }))) throw new Error('The wheel did not pan the canvas')
}

/** Runs in the page. Counts only frames that had a wheel event to draw. */
async function watchFrameRate(times: { warmUpMs: number; measuredMs: number }): Promise<number> {
  const nextFrame = (): Promise<number> => new Promise((resolve) => requestAnimationFrame(resolve))
  let moved = false
  window.addEventListener('wheel', () => (moved = true), { capture: true, passive: true })
  await new Promise((resolve) => setTimeout(resolve, times.warmUpMs))

  await nextFrame()
  const start = performance.now()
  let frames = 0
  while (performance.now() - start < times.measuredMs) {
    moved = false
    await nextFrame()
    if (moved) frames++
  }
  return (frames * 1000) / (performance.now() - start)
}
