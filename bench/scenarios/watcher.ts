import { setTimeout as delay } from 'node:timers/promises'
import { askService } from '../../src/core/service/socket'
import { median } from '../median'
import { anonymousMegabytesOf, cpuSecondsOf } from '../resources'
import type { Scenario } from '../scenario'
import { processTree } from '../subjects/process-tree'
import { grid } from '../subjects/scene'
import { launchTundra, type RunningTundra } from '../subjects/tundra'
import { timeUntilTypeable } from './scale'

const budget = { megabytes: 60, percentOfCore: 0.5 }
/** Lets the work of starting finish before the clock starts. */
const settleMs = 3000
/** The watcher measures every session once a minute, and that has to be in the figure. */
const watchedSeconds = 60

export async function settledWatcher({ home }: RunningTundra): Promise<number> {
  for (let tries = 0; tries < 300; tries++) {
    const status = await askService(home.dataDir, 'status')
    if (status?.role === 'watcher') return delay(settleMs, status.pid)
    await delay(100)
  }
  throw new Error('No watcher took over from the app')
}

async function watch(pid: number): Promise<{ megabytes: number; percentOfCore: number }> {
  const before = cpuSecondsOf(processTree([pid]))
  let megabytes = 0
  for (let second = 0; second < watchedSeconds; second++) {
    await delay(1000)
    megabytes = Math.max(megabytes, anonymousMegabytesOf(pid))
  }
  return { megabytes, percentOfCore: ((cpuSecondsOf(processTree([pid])) - before) / watchedSeconds) * 100 }
}

export const watcher: Scenario = {
  name: 'watcher',
  async run() {
    let running = await launchTundra(grid({ count: 100, cols: 80, rows: 24, zoom: 1 }))
    try {
      let used: Awaited<ReturnType<typeof watch>> | undefined
      const times = { takingOver: [] as number[], plain: [] as number[] }
      for (let round = 0; round < 3; round++) {
        const quitting = running
        running = await running.relaunch({
          async whileWatched() {
            const pid = await settledWatcher(quitting)
            used ??= await watch(pid)
          },
        })
        times.takingOver.push(await timeUntilTypeable(running))
        running = await running.relaunch()
        times.plain.push(await timeUntilTypeable(running))
      }
      return [
        {
          measure: "The watcher's anonymous memory with 100 idle sessions, against a fixed budget",
          unit: 'MB',
          tundra: used!.megabytes,
          baseline: budget.megabytes,
          target: { atMost: 1 },
        },
        {
          measure: "The watcher's CPU meanwhile, with its children's, against a fixed budget",
          unit: '% of a core',
          tundra: used!.percentOfCore,
          baseline: budget.percentOfCore,
          target: { atMost: 1 },
        },
        {
          measure: 'A launch that takes over from the watcher, against a plain one',
          unit: 'ms',
          tundra: median(times.takingOver),
          baseline: median(times.plain),
          target: { atMost: 1.15 },
        },
      ]
    } finally {
      await running.close()
    }
  },
}
