import { execFileSync } from 'node:child_process'
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { quote } from 'shlex'
import { inProject } from '../../scripts/setup/project.mjs'
import { startMockModel } from '../../src/core/testing/real-agents/mock-model'
import { type Place, REAL_CLIS, type RealCli } from '../../src/core/testing/real-agents/real-clis'
import { freePort, request } from '../../src/core/testing/requests'
import { processesOf } from '../../src/core/testing/sandbox'
import { type Bar, drawChart, totalOf } from '../chart'
import { measureOne } from '../measure-both'
import { commandOf, isShell, pssMegabytesOf } from '../resources'
import type { Scenario } from '../scenario'
import { grid, type Scene } from '../subjects/scene'
import type { RunningSubject } from '../subjects/subject'
import { launchTundra, type RunningTundra } from '../subjects/tundra'
import { until } from '../until'
import { collectGarbage } from './memory'

const [SHELLS, SERVERS, AGENTS] = [35, 5, 10]
/** The shells come first, so that a few of them are on screen. */
const scene = grid({ count: SHELLS + SERVERS + AGENTS, cols: 100, rows: 30, zoom: 1, lines: 2000 })
const CHART = inProject('docs/working-day.svg')
const PAGE = '<p>a working day</p>'
/** In place of 5 to 30 minutes. */
const TIMER_MINUTES = 0.1
const SETTLE_MS = 20_000

const PARTS = ['App', 'Terminals', 'Dev servers', 'Agents'] as const

function partOf(pid: number): (typeof PARTS)[number] {
  const command = commandOf(pid)
  if (/^\S*electron/.test(command)) return 'App'
  if (isShell(pid) || /^(\S*\/)?(tmux|sh|bash|dd|cat)\b/.test(command)) return 'Terminals'
  return /\.bin\/vite|esbuild/.test(command) ? 'Dev servers' : 'Agents'
}

/** Of every process, also one that has left the app's tree. */
async function measure(running: RunningSubject, label: string): Promise<Bar> {
  await collectGarbage(running)
  const pids = [...new Set([...running.processIds(), ...processesOf(running.home.root)])]
  const parts = PARTS.map((part) => pssMegabytesOf(pids.filter((pid) => partOf(pid) === part)))
  return { label, parts }
}

/** A home as a user of the four agent CLIs has it. */
function furnish(home: Record<string, string>, clis: string, model: string): void {
  const folder = home.HOME!
  const project = join(folder, 'project')
  const mcp = inProject('src/core/testing/real-agents/mcp-server.mjs')
  const place: Place = {
    model,
    project,
    mcp: [join(clis, 'node'), mcp, join(folder, 'mcp-pids')],
    hookMark: join(folder, 'own-hook-ran'),
  }
  execFileSync('git', ['init', '--quiet', project], { env: home })
  for (const cli of REAL_CLIS) {
    const env = { ...cli.env(place), TMPDIR: folder, PATH: `${clis}:/usr/bin:/bin` }
    const lines = Object.entries(env).map(([name, value]) => `export ${name}=${quote(value)}\n`)
    appendFileSync(join(folder, '.bash_profile'), lines.join(''))
    for (const [path, text] of Object.entries({ ...cli.config(place), ...cli.state?.(place) })) {
      mkdirSync(dirname(join(folder, path)), { recursive: true })
      writeFileSync(join(folder, path), text)
    }
  }
}

/** As `until`, but a failure says what the terminal shows. */
const untilIn = (
  running: RunningSubject,
  index: number,
  what: string,
  check: () => Promise<boolean>,
): Promise<void> =>
  until(what, check).catch(async (cause: unknown) => {
    throw new Error(`The terminal shows:\n${await running.screenOf(index)}`, { cause })
  })

async function giveOneTurn(
  running: RunningSubject,
  index: number,
  { program, flags }: RealCli,
): Promise<void> {
  const shows = async (pattern: RegExp): Promise<boolean> => pattern.test(await running.screenOf(index))
  // Text and Enter that arrive together are taken for a paste.
  const press = (keys: string): Promise<void> => running.type(index, keys).then(() => delay(1000))
  await press(`cd ~/project; clear; ${program} ${flags}\r`)
  await untilIn(running, index, `${program} to start`, () =>
    shows(/Hooks need review|❯|›|Type your message|Ask anything/),
  )
  // A CLI draws its input box before it has finished starting.
  await delay(3000)
  if (await shows(/Hooks need review/)) {
    for (const key of ['\x1b[B', '\r']) await press(key)
    await delay(3000)
  }
  for (const keys of ['hello', '\r']) await press(keys)
  await untilIn(running, index, `the answer in ${program}`, () => shows(/Noted\./))
}

const isServed = (port: number): Promise<boolean> =>
  request(port).then(
    (page) => page.includes(PAGE),
    () => false,
  )

/** Starts the servers and the agents, and gives the servers' ports. */
async function work(running: RunningSubject): Promise<number[]> {
  const ports: number[] = []
  for (let at = 0; at < SERVERS; at++) {
    const port = await freePort()
    const vite = `${inProject('node_modules/.bin/vite')} --host 127.0.0.1 --port ${port} --strictPort`
    const site = join(running.home.env.HOME!, `site-${at}`)
    mkdirSync(site)
    writeFileSync(join(site, 'index.html'), PAGE)
    await running.type(SHELLS + at, `cd ${site}\r`)
    await running.type(SHELLS + at, `${vite}\r`)
    await untilIn(running, SHELLS + at, 'Vite', () => isServed(port))
    ports.push(port)
  }
  for (let at = 0; at < AGENTS; at++)
    await giveOneTurn(running, SHELLS + SERVERS + at, REAL_CLIS[at % REAL_CLIS.length]!)
  return ports
}

async function runTimers(running: RunningTundra): Promise<void> {
  const { page, ids } = running
  for (const id of ids.slice(SHELLS, SHELLS + SERVERS))
    await page.evaluate((server) => window.tundra.onDemand.mark(server), id)
  running.setSettings({
    terminalParkMinutes: TIMER_MINUTES,
    offscreenTerminalMinutes: TIMER_MINUTES,
    agentHibernationIdleMinutes: TIMER_MINUTES,
    idleReapMinutes: TIMER_MINUTES,
    onDemandIdleMinutes: TIMER_MINUTES,
  })
  await until('the agents and servers to sleep', async () => {
    const sessions = await page.evaluate(() => window.tundra.sessions.list())
    return sessions.every(({ id, state }) => ids.indexOf(id) < SHELLS || state === 'asleep')
  }).catch(async (cause: unknown) => {
    const outlooks = await page.evaluate(
      (some) => window.tundra.sessionMemory.outlooks(some),
      ids.slice(SHELLS),
    )
    throw new Error(outlooks.map(({ decision }) => JSON.stringify(decision)).join('\n'), { cause })
  })
}

export const workingDay: Scenario = {
  name: 'working-day',
  isOnlyRunByName: true,
  async run({ baseline }) {
    const clis = process.env.TUNDRA_BENCH_AGENTS_DIR
    if (!clis) throw new Error('Run this with `npm run bench -- working-day`, which cuts the network off')
    const model = await startMockModel()
    const withClis: Scene = { ...scene, furnish: (env) => furnish(env, clis, model.url) }
    try {
      const [awake, rested] = await measureOne(launchTundra(withClis), async (running) => {
        const ports = await work(running)
        await delay(SETTLE_MS)
        const before = await measure(running, 'Tundra, all in use')
        await runTimers(running)
        await delay(SETTLE_MS)
        const after = await measure(running, 'Tundra, after its timers')
        for (const port of ports)
          if (!(await isServed(port))) throw new Error('A sleeping Vite did not answer')
        return [before, after]
      })
      const plain = await measureOne(baseline.launch(withClis), async (running) => {
        await work(running)
        await delay(SETTLE_MS)
        return measure(running, 'A plain terminal app')
      })
      const title = `Memory of ${AGENTS} finished agents, ${SERVERS} dev servers and ${SHELLS} shells`
      writeFileSync(
        CHART,
        drawChart({ title, unit: 'MB', parts: [...PARTS], bars: [plain, awake!, rested!] }),
      )
      return [
        {
          measure: 'A working day, after the timers have run',
          unit: 'MB',
          tundra: totalOf(rested!),
          baseline: totalOf(plain),
          target: { atMost: 0.2 },
        },
      ]
    } finally {
      model.close()
    }
  },
}
