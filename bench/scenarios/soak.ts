import { setTimeout as delay } from 'node:timers/promises'
import type { Page } from '@playwright/test'
import { launchBrowser } from '../../e2e/support/browser'
import { createRepository } from '../../src/core/testing/repository'
import { freePort } from '../../src/core/testing/requests'
import { median } from '../median'
import { anonymousMegabytesOf, descriptorsOf, megabytesOf } from '../resources'
import type { Row, Scenario } from '../scenario'
import { grid } from '../subjects/scene'
import { tmuxServerIds } from '../subjects/tmux-servers'
import { launchTundra, MOD, type RunningTundra } from '../subjects/tundra'
import { until } from '../until'
import { settledWatcher } from './watcher'

/** Less is for trying the scenario out. */
const minutes = Number(process.env.TUNDRA_BENCH_MINUTES ?? 20)
const terminals = 100
const linesPerSecond = 4
/** More than tmux and xterm keep, so that from the start each new line pushes an old one out. */
const firstLines = 5600
const tasks = 5
const visitMs = 5000
const visitsPerOverview = 12
/** As parts of the whole time. */
const [warmUp, compared, watched] = [0.25, 0.15, 0.2]

const print = String.raw`printf '\e[32minfo\e[0m request %07d completed\n'`
/** Waits by reading a pipe that nobody writes, since `sleep` would fork. */
const loop = `${print} {1..${firstLines}} | cat; exec 9<> <(:); while :; do ${print} $((++n)); read -t ${1 / linesPerSecond} -u 9; done`

const UNITS = {
  memory: 'MB',
  "the main process's memory": 'MB',
  "the page's memory": 'MB',
  "tmux's memory": 'MB',
  descriptors: '',
  processes: '',
}
type Sample = Record<keyof typeof UNITS, number>

async function sample({ app, home, processIds }: RunningTundra): Promise<Sample> {
  const pids = processIds()
  const page = await app.evaluate(({ BrowserWindow }) =>
    BrowserWindow.getAllWindows()[0]!.webContents.getOSProcessId(),
  )
  const sizeOf = (some: number[]): number => Math.round(megabytesOf(some))
  return {
    memory: sizeOf(pids),
    "the main process's memory": sizeOf([app.process().pid!]),
    "the page's memory": sizeOf([page]),
    "tmux's memory": sizeOf(tmuxServerIds(home)),
    descriptors: descriptorsOf(pids),
    processes: pids.length,
  }
}

function lineCounts({ page, ids }: RunningTundra): Promise<number[]> {
  return page.evaluate(async (all) => {
    const ends = all.map((id) => window.tundra.output.readLines(id, Number.MAX_SAFE_INTEGER, 1))
    return (await Promise.all(ends)).map(({ totalLines }) => totalLines)
  }, ids)
}

async function startPrinting(running: RunningTundra): Promise<void> {
  await running.page.evaluate(
    async ({ ids, line }) => {
      for (const [at, id] of ids.entries()) {
        await window.tundra.sessions.rename(id, `busy-${at}.`)
        await window.tundra.sessions.send(id, `${line}\r`)
      }
    },
    { ids: running.ids, line: loop },
  )
  while (Math.min(...(await lineCounts(running))) < firstLines) await delay(1000)
}

/** Goes to a terminal far from the last, as a user would, and now and then looks at them all. */
async function visit({ page }: RunningTundra, turn: number): Promise<void> {
  if (turn % visitsPerOverview === 0) return page.keyboard.press(`${MOD}+Digit1`)
  await page.keyboard.press(`${MOD}+P`)
  await page.getByRole('combobox').fill(`busy-${(turn * 37) % terminals}.`)
  await page.keyboard.press('Enter')
}

/** Adds tasks whose shells are paused, and a browser that shows the canvas. */
async function addCompany({ page, home: { env } }: RunningTundra, browser: Page): Promise<void> {
  const folder = createRepository({ env, home: env.HOME! }).path
  const url = await page.evaluate(
    async (given) => {
      const { tundra } = window
      for (let at = 0; at < given.tasks; at++)
        await tundra.tasks.create({ folder: given.folder }, { name: `task-${at}` })
      for (const { id, task } of await tundra.sessions.list()) if (task) await tundra.sessions.pause(id)
      await tundra.settings.set('browserAccessPort', given.port)
      return (await tundra.devices.pair({ readOnly: false })).url
    },
    { folder, tasks, port: await freePort() },
  )
  await browser.goto(url)
  await browser.locator('.xterm-rows').first().waitFor()
}

/** The browser still gets output, and still knows the tasks and their pauses. */
async function checkCompany(browser: Page): Promise<void> {
  const rows = browser.locator('.xterm-rows', { hasText: 'request' }).first()
  const shown = await rows.innerText()
  await until('output in the browser', async () => (await rows.innerText()) !== shown)
  const sessions = await browser.evaluate(() => window.tundra.sessions.list())
  const paused = sessions.filter((session) => session.paused && session.task).length
  if (paused !== tasks) throw new Error(`${paused} of ${tasks} tasks are still paused`)
}

/** The watcher's memory in the second quarter of its time, and in the last. */
async function followWatcher(quitting: RunningTundra): Promise<Pick<Row, 'tundra' | 'baseline'>> {
  const pid = await settledWatcher(quitting)
  const sizes: number[] = []
  while (sizes.length < watched * minutes * 60)
    sizes.push(await delay(1000).then(() => anonymousMegabytesOf(pid)))
  const quarter = sizes.length / 4
  return { baseline: median(sizes.slice(quarter, 2 * quarter)), tundra: median(sizes.slice(-quarter)) }
}

async function soakSamples(running: RunningTundra): Promise<{ at: number; figures: Sample }[]> {
  const samples = []
  const start = performance.now()
  const progress = (): number => (performance.now() - start) / (minutes * 60_000)
  for (let turn = 1; progress() < 1; turn++) {
    await visit(running, turn)
    await delay(visitMs)
    samples.push({ at: progress(), figures: await sample(running) })
    if (turn % visitsPerOverview === 1)
      console.error(`minute ${(progress() * minutes).toFixed(1)}: ${JSON.stringify(samples.at(-1)?.figures)}`)
  }
  const before = await lineCounts(running)
  await delay(visitMs)
  const stalled = (await lineCounts(running)).filter((count, at) => count === before[at])
  if (stalled.length > 0) throw new Error(`${stalled.length} terminals had stopped printing`)
  return samples
}

function rowsOf(samples: { at: number; figures: Sample }[]): Row[] {
  const figureOf = (name: keyof Sample, from: number, to: number): number =>
    median(samples.filter(({ at }) => at >= from && at < to).map(({ figures }) => figures[name]))
  return (Object.keys(UNITS) as (keyof Sample)[]).map((name): Row => ({
    measure: `After ${minutes} minutes with ${terminals} busy terminals, against after warm-up: ${name}`,
    unit: UNITS[name],
    tundra: figureOf(name, 1 - compared, Infinity),
    baseline: figureOf(name, warmUp, warmUp + compared),
    target: { atMost: 1.05 },
  }))
}

export const soak: Scenario = {
  name: 'soak',
  isOnlyRunByName: true,
  async run() {
    const chromium = await launchBrowser()
    const running = await launchTundra(grid({ count: terminals, cols: 80, rows: 24, zoom: 1, lines: 0 }))
    try {
      const browser = await chromium.newPage()
      await addCompany(running, browser)
      await startPrinting(running)
      const rows = rowsOf(await soakSamples(running))
      await checkCompany(browser)
      await running.quit(async () => {
        const measure = 'The watcher that then takes over, at the end against after warm-up: memory'
        rows.push({ measure, unit: 'MB', ...(await followWatcher(running)), target: { atMost: 1.05 } })
        await checkCompany(browser)
      })
      return rows
    } finally {
      await Promise.all([running.close(), chromium.close()])
    }
  },
}
