import { setTimeout as delay } from 'node:timers/promises'
import { measureOne } from '../measure-both'
import { median } from '../median'
import { cpuSecondsOf } from '../resources'
import type { Row, Scenario } from '../scenario'
import { grid, type Scene } from '../subjects/scene'
import { prompt } from '../subjects/scratch-home'
import { launchTundra, type RunningTundra } from '../subjects/tundra'
import { timeKeyUntilShown } from '../time-key'
import { keyLatencies } from './key-latency'

const sceneOf = (count: number): Scene => grid({ count, cols: 80, rows: 24, zoom: 1 })
/** Long enough to hold the slowest periodic work, which comes once a minute. */
const idleSeconds = 60
/** About half a minute after a launch, V8 collects the launch's garbage, which is no idle work. */
const afterLaunchMs = 40_000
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

/** The most idle CPU, in percent of a core, and the slowest key, as a ratio, for each number of sessions. */
const CROWDS = [
  { count: 100, percent: 0.5, key: 1.1 },
  { count: 500, percent: 1.5, key: 1.2 },
]

async function crowdRows(
  running: RunningTundra,
  { count, percent, key }: (typeof CROWDS)[number],
  aloneMs: number,
): Promise<Row[]> {
  await delay(afterLaunchMs)
  const idle = await idlePercent(running)
  const keyRow = { unit: 'ms', baseline: aloneMs }
  return [
    {
      measure: `Idle CPU with ${count} sessions, against a fixed budget`,
      unit: '%',
      tundra: idle,
      baseline: percent,
      target: { atMost: 1 },
    },
    {
      measure: `Key to screen with ${count} sessions, against the baseline with one`,
      ...keyRow,
      tundra: median(await keyLatencies(running)),
      target: { atMost: key },
    },
    {
      measure: `Key at p99 beside a flood with ${count} sessions, against that median`,
      ...keyRow,
      tundra: await p99BesideFlood(running),
      target: { atMost: 2.5 },
    },
    {
      measure: `Ctrl-C in a flood to the prompt with ${count} sessions, against a fixed budget`,
      unit: 'ms',
      tundra: await interruptMs(running),
      baseline: 100,
      target: { atMost: 1 },
    },
  ]
}

export const busy = CROWDS.map((crowd): Scenario => ({
  name: `busy-${crowd.count}`,
  async run({ baseline }) {
    const aloneMs = median(await measureOne(baseline.launch(sceneOf(1)), keyLatencies))
    return measureOne(launchTundra(sceneOf(crowd.count)), (running) => crowdRows(running, crowd, aloneMs))
  },
}))
