import { setTimeout as delay } from 'node:timers/promises'
import { measureBoth, measureOne } from '../measure-both'
import { megabytesOf } from '../resources'
import type { Scenario } from '../scenario'
import { grid, type Scene } from '../subjects/scene'
import type { RunningSubject } from '../subjects/subject'
import { launchTundra, MOD, type RunningTundra } from '../subjects/tundra'

const count = 100
const sceneOf = (terminals: number, zoom: number): Scene =>
  grid({ count: terminals, cols: 80, rows: 24, zoom, lines: 2000 })
const fitted = 0.15
/** At this zoom, few enough are in view for all of them to be live. */
const visiting = 0.65
const settleMs = 5000

/** An idle page gets to this by itself only after minutes. */
export async function collectGarbage({ page }: RunningSubject): Promise<void> {
  const devTools = await page.context().newCDPSession(page)
  await devTools.send('HeapProfiler.collectGarbage')
  await devTools.detach()
  await delay(settleMs)
}

export async function settledMegabytes(running: RunningSubject): Promise<number> {
  await collectGarbage(running)
  return megabytesOf(running.processIds())
}

/** Gives every terminal a live xterm with its whole scrollback, then leaves, and waits until all are released. */
async function viewAllThenRelease(running: RunningTundra): Promise<void> {
  const { page, ids } = running
  const side = Math.ceil(Math.sqrt(ids.length))
  const pan = async (x: number, y: number): Promise<void> => {
    await page.mouse.wheel(x * 688 * visiting, y * 480 * visiting)
    await delay(2000)
  }
  await page.mouse.click(40, 400)
  await delay(2000)
  for (let row = 0; row < side; row += 3) {
    for (let column = 3; column < side; column += 3) await pan(row % 2 ? -3 : 3, 0)
    await pan(0, 3)
  }
  await pan(0, 50)
  running.setSettings({ offscreenTerminalMinutes: 0.001 })
  const released = (): Promise<number> =>
    page.evaluate(
      async () =>
        new Set(
          (await window.tundra.sessionMemory.ledger()).flatMap(({ action, session }) =>
            action === 'release' ? session : [],
          ),
        ).size,
    )
  await delay(6000)
  if ((await released()) !== ids.length)
    throw new Error(`Only ${await released()} terminals were viewed and released`)
}

/** Leaves the app on a fresh tmux server, since tmux keeps freed history for reuse. */
export async function sleepAll({ page, ids, relaunch }: RunningTundra): Promise<RunningTundra> {
  for (let at = 0; at < ids.length; at += 10) {
    const some = ids.slice(at, at + 10)
    await page.evaluate(
      (sessions) => Promise.all(sessions.map((id) => window.tundra.sessions.sleep(id))),
      some,
    )
  }
  const running = await relaunch({ freshTmux: true })
  await running.page.keyboard.press(`${MOD}+Digit1`)
  return running
}

async function releasedThenAsleep(terminals: number): Promise<{ released: number; asleep: number }> {
  const running = await launchTundra(sceneOf(terminals, visiting))
  await viewAllThenRelease(running)
  const released = await settledMegabytes(running)
  return { released, asleep: await measureOne(sleepAll(running), settledMegabytes) }
}

export const memory: Scenario = {
  name: 'memory',
  async run(subjects) {
    const figures = await measureBoth(subjects, sceneOf(count, fitted), settledMegabytes)
    return [
      {
        measure: `Memory, ${count} terminals of 2,000 lines`,
        unit: 'MB',
        ...figures,
        target: { atMost: 0.55 },
      },
    ]
  },
}

export const memoryOfEach: Scenario = {
  name: 'memory-of-each',
  async run({ baseline }) {
    const baselineWithOne = await measureOne(baseline.launch(sceneOf(1, fitted)), settledMegabytes)
    const baselineWithAll = await measureOne(baseline.launch(sceneOf(count, fitted)), settledMegabytes)
    const [one, all] = [await releasedThenAsleep(1), await releasedThenAsleep(count)]
    const each = { unit: 'MB', baseline: (baselineWithAll - baselineWithOne) / (count - 1) }
    return [
      {
        measure: 'Each extra terminal, released',
        ...each,
        tundra: (all.released - one.released) / (count - 1),
        target: { atMost: 0.3 },
      },
      {
        measure: 'Each extra terminal, asleep',
        ...each,
        tundra: (all.asleep - one.asleep) / (count - 1),
        target: { atMost: 0.03 },
      },
    ]
  },
}
