import { spawnSync } from 'node:child_process'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { measureOne } from '../measure-both'
import { median } from '../median'
import { descriptorsOf } from '../resources'
import type { Scenario } from '../scenario'
import { grid } from '../subjects/scene'
import { prompt } from '../subjects/scratch-home'
import { launchTundra, MOD, type RunningTundra } from '../subjects/tundra'
import { timeKeyUntilShown } from '../time-key'

const repeats = 9
const returnBudgetMs = 100
const wakeBudgetMs = 150

/** Pinned, they are only ever released. */
const pinAll = ({ page, ids }: RunningTundra): Promise<unknown> =>
  page.evaluate((all) => Promise.all(all.map((id) => window.tundra.sessions.pin(id, true))), ids)

async function leaveAndRelease({ page, ids }: RunningTundra): Promise<void> {
  await page.mouse.click(5, 400)
  await page.mouse.wheel(0, 5000)
  await page.locator('.xterm').first().waitFor({ state: 'detached' })
  await page.evaluate((all) => window.tundra.sessionMemory.free(all), ids)
}

async function returnMs(running: RunningTundra): Promise<number> {
  await leaveAndRelease(running)
  const { keyboard } = running.page
  for (const key of MOD.split('+')) await keyboard.down(key)
  // "Back to the previous terminal", which gives it the keyboard at once.
  const elapsed = await timeKeyUntilShown(running.terminal(0), 'Semicolon', prompt)
  for (const key of MOD.split('+')) await keyboard.up(key)
  await delay(700)
  return elapsed
}

async function wakeMs(running: RunningTundra, round: number): Promise<number> {
  await running.page.evaluate((id) => window.tundra.sessions.sleep(id), running.ids[0] ?? '')
  await delay(700)
  const key = String(round % 10)
  return timeKeyUntilShown(running.terminal(0), key, prompt + key)
}

function shellStartMs({ home }: RunningTundra): number {
  const start = performance.now()
  spawnSync('bash', ['-lc', ':'], { env: home.env })
  return performance.now() - start
}

async function medianOf(measure: (round: number) => Promise<number> | number): Promise<number> {
  const figures: number[] = []
  for (let round = 0; round < repeats; round++) figures.push(await measure(round))
  return median(figures)
}

export const comeBack: Scenario = {
  name: 'come-back',
  run: () =>
    measureOne(
      launchTundra(grid({ count: 100, cols: 80, rows: 24, zoom: 1, lines: 2000 })),
      async (running) => {
        await pinAll(running)
        // A woken shell should print only its prompt.
        rmSync(join(running.home.env.HOME ?? '', 'output'))
        const returning = await medianOf(() => returnMs(running))
        const waking = await medianOf((round) => wakeMs(running, round))
        const budget = wakeBudgetMs + (await medianOf(() => shellStartMs(running)))
        const common = { unit: 'ms', target: { atMost: 1 } }
        return [
          {
            measure: 'Return to a released terminal, against a fixed budget',
            tundra: returning,
            baseline: returnBudgetMs,
            ...common,
          },
          {
            measure: "Key to screen in a sleeping terminal, against its shell's start-up plus 150 ms",
            tundra: waking,
            baseline: budget,
            ...common,
          },
        ]
      },
    ),
}

async function footprint(running: RunningTundra): Promise<Record<string, number>> {
  await leaveAndRelease(running)
  const devTools = await running.page.context().newCDPSession(running.page)
  await devTools.send('HeapProfiler.collectGarbage')
  const { usedSize } = await devTools.send('Runtime.getHeapUsage')
  await devTools.detach()
  await running.page.mouse.wheel(0, -5000)
  const pids = running.processIds()
  return { 'heap in MB': usedSize / 2 ** 20, processes: pids.length, descriptors: descriptorsOf(pids) }
}

export const cycles: Scenario = {
  name: 'cycles',
  run: () =>
    measureOne(
      launchTundra(grid({ count: 10, cols: 60, rows: 20, zoom: 0.5, lines: 2000 })),
      async (running) => {
        const allShown = (): Promise<void> => running.page.locator('[data-drawn=true]').nth(9).waitFor()
        const cycle = async (rounds: number): Promise<Record<string, number>> => {
          for (let round = 1; round < rounds; round++) {
            await allShown()
            await leaveAndRelease(running)
            await running.page.mouse.wheel(0, -5000)
          }
          await allShown()
          return footprint(running)
        }
        await pinAll(running)
        const [before, after] = [await cycle(10), await cycle(50)]
        return Object.keys(before).map((name) => ({
          measure: `After 500 releases and returns, against before: ${name}`,
          unit: '',
          tundra: after[name] ?? NaN,
          baseline: before[name] ?? NaN,
          target: { atMost: 1.1 },
        }))
      },
    ),
}
