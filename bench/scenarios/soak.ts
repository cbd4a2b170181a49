import { setTimeout as delay } from 'node:timers/promises'
import { measureOne } from '../measure-both'
import { median } from '../median'
import { descriptorsOf, megabytesOf } from '../resources'
import type { Row, Scenario } from '../scenario'
import { processTree } from '../subjects/process-tree'
import { grid } from '../subjects/scene'
import { launchTundra, MOD, type RunningTundra } from '../subjects/tundra'

/** Less is for trying the scenario out. */
const minutes = Number(process.env.TUNDRA_BENCH_MINUTES ?? 20)
const terminals = 100
const linesPerSecond = 4
/** More than tmux and xterm keep, so that from the start each new line pushes an old one out. */
const firstLines = 5600
const visitMs = 5000
const visitsPerOverview = 12
/** As parts of the whole time. */
const [warmUp, compared] = [0.25, 0.15]

const print = String.raw`printf '\e[32minfo\e[0m request %07d completed\n'`
/** Waits by reading a pipe that nobody writes, since `sleep` would fork. */
const loop = `${print} {1..${firstLines}} | cat; exec 9<> <(:); while :; do ${print} $((++n)); read -t ${1 / linesPerSecond} -u 9; done`

const UNITS = { memory: 'MB', "Electron's memory": 'MB', descriptors: '', processes: '' }
type Sample = Record<keyof typeof UNITS, number>

function sample({ app, processIds }: RunningTundra): Sample {
  const pids = processIds()
  return {
    memory: Math.round(megabytesOf(pids)),
    "Electron's memory": Math.round(megabytesOf(processTree([app.process().pid!]))),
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

async function soakSamples(running: RunningTundra): Promise<{ at: number; figures: Sample }[]> {
  await startPrinting(running)
  const samples = []
  const start = performance.now()
  const progress = (): number => (performance.now() - start) / (minutes * 60_000)
  for (let turn = 1; progress() < 1; turn++) {
    await visit(running, turn)
    await delay(visitMs)
    samples.push({ at: progress(), figures: sample(running) })
    if (turn % visitsPerOverview === 1)
      console.error(`minute ${(progress() * minutes).toFixed(1)}: ${JSON.stringify(samples.at(-1)?.figures)}`)
  }
  const before = await lineCounts(running)
  await delay(visitMs)
  const stalled = (await lineCounts(running)).filter((count, at) => count === before[at])
  if (stalled.length > 0) throw new Error(`${stalled.length} terminals had stopped printing`)
  return samples
}

export const soak: Scenario = {
  name: 'soak',
  isOnlyRunByName: true,
  async run() {
    const scene = grid({ count: terminals, cols: 80, rows: 24, zoom: 1, lines: 0 })
    const samples = await measureOne(launchTundra(scene), soakSamples)
    const figureOf = (name: keyof Sample, from: number, to: number): number =>
      median(samples.filter(({ at }) => at >= from && at < to).map(({ figures }) => figures[name]))
    return (Object.keys(UNITS) as (keyof Sample)[]).map((name): Row => ({
      measure: `After ${minutes} minutes with ${terminals} busy terminals, against after warm-up: ${name}`,
      unit: UNITS[name],
      tundra: figureOf(name, 1 - compared, Infinity),
      baseline: figureOf(name, warmUp, warmUp + compared),
      target: { atMost: 1.05 },
    }))
  },
}
