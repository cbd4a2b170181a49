import { readdirSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect } from 'vitest'
import { type Installation, openInstallation } from '../installation'
import type { Session } from '../model/session'
import { createSession } from '../sessions/create'
import { summarize } from '../sessions/describe'
import { sendInput } from '../sessions/input'
import { loadSession } from '../sessions/load'
import { lastScreen } from '../sessions/saved-screen'
import { Sessions } from '../sessions/sessions'
import { tidySessions } from '../sessions/tidy'
import { waitFor } from '../sessions/wait'
import { CLI, screenOf, test, testOn, TMUX_VERSIONS } from '../testing/fixtures'
import { isAlive } from '../testing/sandbox'
import { hasLog } from './log'
import { logDir, MOST_LOG_BYTES, publishLogBudget } from './log-writer'
import { readLines, readPage } from './read'
import { logOf, numbered, startWriter } from './testing/log-rig'

const MIB = 2 ** 20
const limit = { timeoutMs: 50_000 }

const run = (installation: Installation, script: string) =>
  new Sessions(installation).reader('private').startAndWait({ command: ['sh', '-c', script] }, limit)

const bytesOnDisk = ({ dir }: Session) =>
  readdirSync(logDir(dir)).reduce((sum, name) => sum + statSync(join(logDir(dir), name)).size, 0)

describe.each(TMUX_VERSIONS)('on $name', ({ tmuxDir }) => {
  const test = testOn(tmuxDir)

  test('200 commands that print and exit at once each give their output and exit code', async ({
    installation,
  }) => {
    const lane = async (first: number) => {
      for (let at = first; at < 200; at += 4) {
        const report = await run(installation, `echo out ${at}; printf 'err' >&2; exit ${at % 7}`)
        expect(report).toMatchObject({ lines: [`out ${at}`, 'err'], exitCode: at % 7, state: 'exited' })
      }
    }
    await Promise.all([0, 1, 2, 3].map(lane))
  })

  test('the data dir may hold any character', async ({ sandbox }) => {
    const TUNDRA_HOME = join(sandbox.root, `a b#{pid}#(x)%d"q'$x*`)
    const installation = openInstallation(CLI, { ...sandbox.env, TUNDRA_HOME })
    expect((await run(installation, 'echo logged')).lines).toEqual(['logged'])
  })

  test('after a reboot a shell has its screen and folder, and its lines count on', async ({
    installation,
    sandbox,
  }) => {
    const { id, record } = await createSession(installation, {})
    const prompted = () => waitFor(installation, id, { for: 'input' }, limit)
    const read = async () => readLines(await loadSession(installation, id), 0, 1000)
    await prompted()
    await sendInput(installation, id, "mkdir in; cd in; seq 100; printf '\\e[31mred\\e[0m\\tend\\n'\r")
    await expect.poll(async () => (await read()).lines.slice(-2)).toEqual(['red\tend', '$ '])
    const before = await read()

    process.kill(Number(sandbox.tmux('display', '-p', '#{pid}')), 'SIGKILL')
    await expect.poll(() => isAlive(record.pids[0]!)).toBe(false)
    const asleep = await loadSession(installation, id)
    expect(await summarize(asleep)).toMatchObject({ state: 'asleep', cwd: join(sandbox.home, 'in') })
    const { data } = await lastScreen(installation, asleep)
    expect(data).toContain('\r\n100\r\n\x1b[31mred')
    expect(data.replace(/\x1b\[[\d;]*m/g, '')).toMatch(/^[^\x1b]*red {5}end\r\n\$ ?$/)

    await sendInput(installation, id, 'pwd\r')
    const woken = await loadSession(installation, id)
    const expected = { firstLine: before.totalLines, lines: ['$ pwd', join(sandbox.home, 'in'), '$ '] }
    await expect.poll(() => readPage(woken, { since: before.snapshot })).toMatchObject(expected)
    expect((await read()).lines).toEqual([...before.lines, ...expected.lines])
    expect(screenOf(sandbox, id).match(/^\d+$/gm)).toEqual(numbered(1, 100))
  })
})

test('a log keeps its newest 50 MiB, with the numbers that its lines always had', async ({
  installation,
}) => {
  const { id } = await run(installation, `awk 'BEGIN { for (n = 0; n < 60000; n++) printf "%-999d|\\n", n }'`)
  const session = await loadSession(installation, id)
  const { evictedLines, evictedBytes, totalLines, firstLine } = await readLines(session, 0, 1)

  expect([totalLines, firstLine, evictedLines]).toEqual([
    60_000,
    evictedLines,
    Math.floor(evictedBytes / 1002),
  ])
  expect(bytesOnDisk(session)).toBeLessThanOrEqual(MOST_LOG_BYTES)
  expect(bytesOnDisk(session)).toBeGreaterThan(MOST_LOG_BYTES * 0.9)
  for (const line of [evictedLines + 1, 40_000, 59_999]) {
    expect((await readLines(session, line, 1)).lines).toEqual([`${String(line).padEnd(999)}|`])
  }
})

test('writers keep all logs within the budget, taking from finished sessions first', async ({
  installation,
  sandbox,
}) => {
  const mebibytes = (count: number) => `${'x'.repeat(1023)}\n`.repeat(count * 1024)
  sandbox.writeSettings({ outputLogTotalMiB: 12 })
  await publishLogBudget(await installation.server('local'), installation.settings())
  const sleeping = await logOf(installation, mebibytes(4))
  const finished = await logOf(installation, mebibytes(6))
  writeFileSync(join(finished.dir, 'exit'), '0\n')

  const busy = await (await startWriter(installation)).end(mebibytes(6))
  expect([sleeping, busy].map(bytesOnDisk)).toEqual([4 * MIB, 6 * MIB])
  expect(bytesOnDisk(finished)).toBeLessThanOrEqual(4 * MIB)

  sandbox.writeSettings({ outputLogTotalMiB: 7 })
  await tidySessions(installation, 'local')
  expect([finished, busy].map(bytesOnDisk)).toEqual([0, 6 * MIB])
  expect(bytesOnDisk(sleeping)).toBeLessThanOrEqual(MIB)
  expect(await readLines(finished, 0, 1)).toMatchObject({ lines: [], totalLines: 6144, evictedLines: 6144 })
})

test('with logging off no log is kept, and a reply gives the screen', async ({ installation, sandbox }) => {
  const earlier = await createSession(installation, {})
  sandbox.writeSettings({ outputLogEnabled: false })
  const { id, lines } = await run(installation, 'echo private')
  expect([lines, await hasLog(await loadSession(installation, id))]).toEqual([['private'], false])

  await tidySessions(installation, 'local')
  expect(sandbox.tmux('display', '-p', '-t', earlier.pane.id, '#{pane_pipe}')).toBe('0\n')
})
