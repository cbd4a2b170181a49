import { setTimeout as delay } from 'node:timers/promises'
import { measureOne } from '../measure-both'
import { median } from '../median'
import type { Scenario } from '../scenario'
import { grid } from '../subjects/scene'
import { launchTundra, type RunningTundra } from '../subjects/tundra'
import { settledMegabytes, sleepAll } from './memory'

const launchWith = (count: number): ReturnType<typeof launchTundra> =>
  launchTundra(grid({ count, cols: 80, rows: 24, zoom: 1 }))
const frameMs = 16

/** What the panel asks for. Its outlooks are a policy sweep that looks at every session. */
async function refresh({ page, app }: RunningTundra): Promise<{ ms: number; longestBlockMs: number }> {
  const watch = await app.evaluateHandle(() => {
    const histogram = process.getBuiltinModule('node:perf_hooks').monitorEventLoopDelay({ resolution: 1 })
    histogram.enable()
    return histogram
  })
  const times: number[] = []
  for (let round = 0; round < 5; round++) {
    const start = performance.now()
    await page.evaluate(() =>
      Promise.all([window.tundra.sessionMemory.measure(), window.tundra.sessionMemory.outlooks()]).then(
        () => {},
      ),
    )
    times.push(performance.now() - start)
    await delay(1000)
  }
  return { ms: median(times), longestBlockMs: await watch.evaluate((histogram) => histogram.max / 1e6) }
}

export const scale: Scenario = {
  name: 'scale',
  async run() {
    const one = await measureOne(launchWith(1), async (running) => ({
      launchMs: running.launchMs,
      megabytes: await settledMegabytes(running),
    }))
    const fifty = await measureOne(launchWith(50), refresh)
    const crowd = await launchWith(500)
    await delay(3000)
    const many = await refresh(crowd)
    const asleep = await measureOne(sleepAll(crowd), settledMegabytes)
    return [
      {
        measure: 'Launch with 500 terminals, against one',
        unit: 'ms',
        tundra: crowd.launchMs,
        baseline: one.launchMs,
        target: { atMost: 1.3 },
      },
      {
        measure: 'Memory, 500 sleeping terminals, against one awake',
        unit: 'MB',
        tundra: asleep,
        baseline: one.megabytes,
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
        measure: "Main's longest block meanwhile, against a frame",
        unit: 'ms',
        tundra: many.longestBlockMs,
        baseline: frameMs,
        target: { atMost: 1 },
      },
    ]
  },
}
