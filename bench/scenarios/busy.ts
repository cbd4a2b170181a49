import { setTimeout as delay } from 'node:timers/promises'
import { measureOne } from '../measure-both'
import { median } from '../median'
import { cpuSecondsOf } from '../resources'
import type { Scenario } from '../scenario'
import { grid, type Scene } from '../subjects/scene'
import { prompt } from '../subjects/scratch-home'
import { launchTundra, type RunningTundra } from '../subjects/tundra'
import { timeKeyUntilShown } from '../time-key'
import { keyLatencies } from './key-latency'

const sceneOf = (count: number): Scene => grid({ count, cols: 80, rows: 24, zoom: 1 })
/** Long enough to hold the slowest periodic work, which comes once a minute. */
const idleSeconds = 60
const flood = 'clear; yes a flood of lines that nobody can read\n'

async function idlePercent({ processIds }: RunningTundra): Promise<number> {
  const pids = processIds()
  const before = cpuSecondsOf(pids)
  await delay(idleSeconds * 1000)
  return ((cpuSecondsOf(pids) - before) / idleSeconds) * 100
}

/** Of about four hundred keys. */
async function p99BesideFlood(running: RunningTundra): Promise<number> {
  const { keyboard } = running.page
  await running.terminal(1).click()
  await keyboard.type(flood)
  const latencies: number[] = []
  for (let line = 0; line < 2; line++) {
    await running.terminal(0).click()
    await keyboard.press('Control+u')
    await delay(500)
    latencies.push(...(await keyLatencies(running)))
  }
  return latencies.sort((a, b) => a - b)[Math.ceil(latencies.length * 0.99) - 1] ?? NaN
}

async function interruptMs(running: RunningTundra): Promise<number> {
  const { keyboard } = running.page
  const figures: number[] = []
  await running.terminal(1).click()
  for (let round = 0; round < 9; round++) {
    await delay(700 + round * 7)
    await keyboard.down('Control')
    figures.push(await timeKeyUntilShown(running.terminal(1), 'c', prompt))
    await keyboard.up('Control')
    await keyboard.type(flood)
  }
  return median(figures)
}

export const busy: Scenario = {
  name: 'busy',
  async run({ baseline }) {
    const alone = median(await measureOne(baseline.launch(sceneOf(1)), keyLatencies))
    return measureOne(launchTundra(sceneOf(100)), async (running) => {
      await delay(5000)
      const idle = await idlePercent(running)
      const latency = median(await keyLatencies(running))
      const p99 = await p99BesideFlood(running)
      return [
        {
          measure: 'Idle CPU with 100 sessions, against a fixed budget',
          unit: '%',
          tundra: idle,
          baseline: 2,
          target: { atMost: 1 },
        },
        {
          measure: 'Key to screen with 100 sessions, against the baseline with one',
          unit: 'ms',
          tundra: latency,
          baseline: alone,
          target: { atMost: 1.1 },
        },
        {
          measure: 'The same at p99 beside a flood, against that median',
          unit: 'ms',
          tundra: p99,
          baseline: latency,
          target: { atMost: 3 },
        },
        {
          measure: 'Ctrl-C in a flood to the prompt, against a fixed budget',
          unit: 'ms',
          tundra: await interruptMs(running),
          baseline: 100,
          target: { atMost: 1 },
        },
      ]
    })
  },
}
