import { setTimeout as delay } from 'node:timers/promises'
import { measureOne } from '../measure-both'
import { median } from '../median'
import type { Scenario } from '../scenario'
import { grid } from '../subjects/scene'
import { prompt } from '../subjects/scratch-home'
import { launchTundra, type RunningTundra } from '../subjects/tundra'
import { settledMegabytes, sleepAll } from './memory'

const launchWith = (count: number): Promise<RunningTundra> =>
  launchTundra(grid({ count, cols: 80, rows: 24, zoom: 1 }))
const LONGEST_BLOCK_MS = 10

/** From starting the process to the echo of a key. */
export async function timeUntilTypeable({ page, startedAt }: RunningTundra): Promise<number> {
  const shows = (text: string): Promise<unknown> =>
    page.waitForFunction(
      (wanted) => document.querySelector('[data-focused] .xterm-rows')?.textContent.includes(wanted),
      text,
    )
  await shows(prompt)
  await page.keyboard.press('x')
  await shows(`${prompt}x`)
  const ms = performance.now() - startedAt
  await page.keyboard.press('Control+u')
  await delay(1000)
  return ms
}

/** Launches vary, so it takes the median of three. */
async function timeLaunches(first: RunningTundra): Promise<{ running: RunningTundra; ms: number }> {
  let running = first
  const times: number[] = []
  for (let round = 0; round < 3; round++) {
    running = await running.relaunch()
    times.push(await timeUntilTypeable(running))
  }
  return { running, ms: median(times) }
}

/** What the panel asks for. Its outlooks are a policy sweep that looks at every session. */
async function refresh({ page, app }: RunningTundra): Promise<{ ms: number; longestBlockMs: number }> {
  const watch = await app.evaluateHandle(() =>
    process.getBuiltinModule('node:perf_hooks').monitorEventLoopDelay({ resolution: 1 }),
  )
  await watch.evaluate((histogram) => histogram.enable())
  const times: number[] = []
  for (let round = 0; round < 5; round++) {
    times.push(
      await page.evaluate(async () => {
        const start = performance.now()
        await Promise.all([window.tundra.sessionMemory.measure(), window.tundra.sessionMemory.outlooks()])
        return performance.now() - start
      }),
    )
    await delay(500)
  }
  return { ms: median(times), longestBlockMs: await watch.evaluate((histogram) => histogram.max / 1e6) }
}

export const scale: Scenario = {
  name: 'scale',
  async run() {
    const one = await timeLaunches(await launchWith(1))
    const oneMegabytes = await measureOne(Promise.resolve(one.running), settledMegabytes)
    const fifty = await measureOne(launchWith(50), refresh)
    const crowd = await timeLaunches(await launchWith(500))
    await delay(2000)
    const many = await refresh(crowd.running)
    const asleep = await measureOne(sleepAll(crowd.running), settledMegabytes)
    return [
      {
        measure: 'Launch to a typeable terminal with 500, against one',
        unit: 'ms',
        tundra: crowd.ms,
        baseline: one.ms,
        target: { atMost: 1.3 },
      },
      {
        measure: 'Memory, 500 sleeping terminals, against one awake',
        unit: 'MB',
        tundra: asleep,
        baseline: oneMegabytes,
        target: { atMost: 1.25 },
      },
      {
        measure: 'Sweep and panel refresh with 500 sessions, against 50',
        unit: 'ms',
        tundra: many.ms,
        baseline: fifty.ms,
        target: { atMost: 10 },
      },
      {
        measure: "Main's longest block meanwhile, against a fixed budget",
        unit: 'ms',
        tundra: many.longestBlockMs,
        baseline: LONGEST_BLOCK_MS,
        target: { atMost: 1 },
      },
    ]
  },
}
