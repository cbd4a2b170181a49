import type { Page } from '@playwright/test'
import { measureBoth, measureOne } from '../measure-both'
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
    const figures = await measureBoth(subjects, scene, (running) => framesPerSecond(running))
    return [{ measure: `Panning ${count} terminals`, unit: 'fps', ...figures, target: { atLeast: 4 } }]
  },
}

export const panAtScale: Scenario = {
  name: 'pan-at-scale',
  async run({ tundra }) {
    const rates = (terminals: number, zoom: number): Promise<Record<'Panning' | 'Zooming', number>> =>
      measureOne(tundra.launch(grid({ count: terminals, cols: 80, rows: 24, zoom })), async (running) => {
        const panning = await framesPerSecond(running, terminals > 0)
        await running.page.keyboard.down('Control')
        return { Panning: panning, Zooming: await swingWheel(running.page, 0, 1) }
      })
    const empty = await rates(0, 0.15)
    const crowds = [
      { terminals: 100, figures: await rates(100, 0.15), atLeast: 0.9 },
      { terminals: 500, figures: await rates(500, 0.065), atLeast: 0.75 },
    ]
    return crowds.flatMap(({ terminals, figures, atLeast }) =>
      (['Panning', 'Zooming'] as const).map((gesture) => ({
        measure: `${gesture} ${terminals} terminals, against an empty canvas`,
        unit: 'fps',
        tundra: figures[gesture],
        baseline: empty[gesture],
        target: { atLeast },
      })),
    )
  },
}

export const panLive: Scenario = {
  name: 'pan-live',
  async run(subjects) {
    const figures = await measureBoth(
      subjects,
      grid({ count: 6, cols: 80, rows: 24, zoom: 0.55 }),
      async (running) => {
        for (let index = 0; index < 6; index++) {
          await running.terminal(index).click()
          await running.page.keyboard.type(
            'while :; do echo "$RANDOM request served in 12 ms"; sleep 0.047; done\n',
          )
        }
        return framesPerSecond(running)
      },
    )
    return [
      { measure: 'Panning 6 live terminals that print', unit: 'fps', ...figures, target: { atLeast: 1 } },
    ]
  },
}

async function framesPerSecond({ page }: RunningSubject, hasTerminals = true): Promise<number> {
  await page.mouse.move(bareGround.x, bareGround.y)
  if (hasTerminals) await checkThatWheelPans(page)
  return swingWheel(page, stepPx, 0)
}

async function swingWheel(page: Page, x: number, y: number): Promise<number> {
  let step = 0
  let swinging = true
  async function swing(): Promise<void> {
    while (swinging) {
      const outward = Math.floor(step++ / stepsPerSwing) % 2 === 0
      await page.mouse.wheel(outward ? -x : x, outward ? y : -y)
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
