import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { measureOne } from '../measure-both'
import { median } from '../median'
import type { Row, Scenario } from '../scenario'
import { grid } from '../subjects/scene'
import { launchTundra, type RunningTundra } from '../subjects/tundra'
import { keyLatencies } from './key-latency'
import { inScratch, megabytes, tundraCli } from './mcp-servers'

const sessions = 100
const needle = 'connection refused'
const expression = 'connection (refused|reset)'
const firstHitBudgetMs = 300
const slowKeyBudgetMs = 100
const what = `over ${sessions} sessions, ${megabytes} MB`

/** Coloured lines, as a dev server prints them. */
function outputLines(): string[] {
  const line = (at: number): string =>
    `\x1b[2m12:00:${at % 60}\x1b[0m \x1b[32minfo\x1b[0m request ${at} for /api/items completed in ${at % 97} ms\n`
  const count = Math.round((megabytes * 1e6) / sessions / line(10_000).length)
  return Array.from({ length: count }, (_, at) => line(at))
}

/** Each has one match, further down than in the one before. The first searched has it at its very end. */
function fillSessions(home: string, env: Record<string, string>): void {
  const [file, lines] = [join(home, 'output.txt'), outputLines()]
  const [node = '', ...cli] = tundraCli
  for (let at = 1; at <= sessions; at++) {
    writeFileSync(file, lines.toSpliced((lines.length * at) / sessions, 0, `${needle}\n`).join(''))
    execFileSync(node, [...cli, 'run', '--wait', '60000', 'cat', file], { env, stdio: 'ignore' })
  }
}

let filledFolder: string | undefined

/** Filling takes minutes, so every run searches a copy of the same sessions. */
async function filledSessions(): Promise<string> {
  if (filledFolder) return filledFolder
  const folder = mkdtempSync(join(tmpdir(), 'tundra-bench-'))
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }))
  await inScratch(async ({ home, env }) => {
    fillSessions(home, env)
    cpSync(join(home, 'data/sessions'), folder, { recursive: true })
  })
  return (filledFolder = folder)
}

async function timeSearch(
  [program = '', ...args]: string[],
  env: Record<string, string>,
): Promise<{ first: number; whole: number }> {
  const start = performance.now()
  const child = spawn(program, args, { env, stdio: ['ignore', 'pipe', 'inherit'] })
  let [first, found] = [0, '']
  child.stdout.on('data', (bytes: Buffer) => {
    first ||= performance.now() - start
    found += bytes.toString()
  })
  await once(child, 'close')
  const hits = found.split('\n').length - 1
  if (hits !== sessions) throw new Error(`${program} found ${hits} lines, not ${sessions}`)
  return { first, whole: performance.now() - start }
}

async function commandRows(folder: string, env: Record<string, string>): Promise<Row[]> {
  const grep = (...args: string[]): string[] => ['grep', '-r', '--include=*.log', ...args, folder]
  const [grepText, text] = [
    await timeSearch(grep(needle), env),
    await timeSearch([...tundraCli, 'search', needle], env),
  ]
  const grepRegex = await timeSearch(grep('-E', expression), env)
  const regex = await timeSearch([...tundraCli, 'search', '--regex', expression], env)
  const row = (measure: string, tundra: number, baseline: number, atMost: number): Row => ({
    measure: `tundra search ${what}: ${measure}`,
    unit: 'ms',
    tundra,
    baseline,
    target: { atMost },
  })
  return [
    row('first hit, against a fixed budget', text.first, firstHitBudgetMs, 1),
    row('all hits, against grep -r', text.whole, grepText.whole, 5),
    row('a regular expression, against grep -rE', regex.whole, grepRegex.whole, 5),
  ]
}

/** The app's first search since it started. */
function timeFirstHit({ page }: RunningTundra): Promise<number> {
  return page.evaluate(async (text) => {
    const start = performance.now()
    let first = NaN
    const stop = window.tundra.output.onHits(() => (first ||= performance.now() - start))
    await window.tundra.output.search({ searchId: 0, text, regex: false, matchCase: false })
    stop()
    return first
  }, needle)
}

/** Has the app search again and again. The returned function stops that. */
async function keepSearching({ page }: RunningTundra): Promise<() => Promise<void>> {
  const loop = await page.evaluateHandle((text) => {
    const state = { isOn: true, rounds: 0, hits: 0 }
    window.tundra.output.onHits(({ hits }) => (state.hits += hits.length))
    const done = (async () => {
      for (; state.isOn; state.rounds++)
        await window.tundra.output.search({ searchId: state.rounds, text, regex: false, matchCase: false })
    })()
    return { state, done }
  }, needle)
  return async () => {
    const { rounds, hits } = await loop.evaluate(async ({ state, done }) => {
      state.isOn = false
      await done
      return state
    })
    if (hits !== rounds * sessions) throw new Error(`The app found ${hits} lines in ${rounds} searches`)
  }
}

async function appRows(folder: string): Promise<Row[]> {
  const empty = await launchTundra(grid({ count: 1, cols: 80, rows: 24, zoom: 1 }))
  cpSync(folder, join(empty.home.dataDir, 'sessions'), { recursive: true })
  return measureOne(empty.relaunch(), async (running) => {
    const quiet = median(await keyLatencies(running))
    const firstHit = await timeFirstHit(running)
    const stop = await keepSearching(running)
    const latencies = (await keyLatencies(running)).sort((a, b) => a - b)
    await stop()
    return [
      {
        measure: `Search in the app ${what}: first hit, against a fixed budget`,
        unit: 'ms',
        tundra: firstHit,
        baseline: firstHitBudgetMs,
        target: { atMost: 1 },
      },
      {
        measure: `Key to screen while the app searches ${what}, against no search`,
        unit: 'ms',
        tundra: median(latencies),
        baseline: quiet,
        target: { atMost: 2 },
      },
      {
        measure: 'The same at p99, against a fixed budget',
        unit: 'ms',
        tundra: latencies[Math.floor(latencies.length * 0.99)] ?? NaN,
        baseline: slowKeyBudgetMs,
        target: { atMost: 1 },
      },
    ]
  })
}

export const search: Scenario = {
  name: 'search',
  run: () =>
    inScratch(async ({ home, env }) => {
      const folder = join(home, 'data/sessions')
      cpSync(await filledSessions(), folder, { recursive: true })
      return [...(await commandRows(folder, env)), ...(await appRows(folder))]
    }),
}
