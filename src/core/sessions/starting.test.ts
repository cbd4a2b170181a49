import { once } from 'node:events'
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { MAX_TERMINALS } from '../../shared/limits'
import type { Host } from '../hosts/host'
import { type Installation, openInstallation } from '../installation'
import { isLive, type LiveSession, type Locked } from '../model/session'
import { cliJson, runCli, spawnCli } from '../testing/cli'
import { CLI, screenOf, test } from '../testing/fixtures'
import type { Sandbox } from '../testing/sandbox'
import { enter, untilIdle } from '../testing/shells'
import { addSleepingSessions } from '../testing/sleeping-sessions'
import { createSession } from './create'
import { makeLive, sendInput } from './input'
import { listSessions, withSession } from './load'
import { putToSleep } from './sleep'
import { tidySessions } from './tidy'

/**
 * Runs `work` in an installation that stops for good, as a killed process does, at its nth call to the host.
 * False if the work was done by then.
 */
async function killedAtStep(
  sandbox: Sandbox,
  step: number,
  work: (installation: Installation) => Promise<unknown>,
) {
  const installation = openInstallation(CLI, sandbox.env)
  await installation.server('local')
  const host = installation.local as unknown as Record<string, (...args: unknown[]) => Promise<unknown>>
  const begun: Promise<unknown>[] = []
  let [calls, kill] = [0, () => {}]
  const killed = new Promise<true>((resolve) => (kill = () => resolve(true)))
  // The dead hold no lock for long.
  const withLock: Host['withLock'] = (_name, locked) => locked()
  Object.assign(host, { withLock })
  for (const name of ['run', 'writeFile', 'makeFolder', 'remove', 'withLock']) {
    const real = host[name]!
    host[name] = (...args) => {
      if (calls++ >= step) return new Promise(kill)
      const result = real(...args)
      if (name !== 'withLock') begun.push(result)
      return result
    }
  }
  const wasKilled = await Promise.race([killed, work(installation).then(() => false)])
  await Promise.allSettled(begun)
  return wasKilled
}

const logOf = ({ dataDir }: Sandbox, id: string) => {
  const folder = join(dataDir, 'sessions', id, 'output-v1')
  return readdirSync(folder)
    .flatMap((name) => (name.endsWith('.log') ? readFileSync(join(folder, name), 'utf8') : []))
    .join('')
}

const sleep = (installation: Installation, id: string) =>
  withSession(installation, id, (session) => putToSleep(installation, session as Locked<LiveSession>))

test('a wake that is killed at any step leaves a session that takes the next line, and logs it', async ({
  installation,
  sandbox,
}) => {
  const session = await createSession(installation, { env: { STAGE: 'test' } })
  const { id } = session
  await untilIdle(session)
  await enter(session, 'echo earlier$((1 + 1))')
  let step = 0
  for (let wasKilled = true; wasKilled; step++) {
    await sleep(installation, id)
    wasKilled = await killedAtStep(sandbox, step, (dying) =>
      withSession(dying, id, (each) => makeLive(dying, each)),
    )
    await sendInput(installation, id, `echo $STAGE-$((${step}))\r`)
    await expect.poll(() => logOf(sandbox, id)).toContain(`test-${step}\r`)
  }
  expect(step).toBeGreaterThan(10)
  expect([screenOf(sandbox, id), logOf(sandbox, id)].map((text) => text.match(/earlier2/g)?.length)).toEqual([
    1, 1,
  ])
})

test('a start that is killed at any step leaves a whole session or none', async ({
  installation,
  sandbox,
}) => {
  const command = ['sh', '-c', 'echo $TUNDRA_SESSION | tee -a ran; exec cat']
  const folders = () => readdirSync(join(sandbox.dataDir, 'sessions')).toSorted()
  let step = 0
  for (let wasKilled = true; wasKilled; step++) {
    wasKilled = await killedAtStep(sandbox, step, (dying) => createSession(dying, { command }))
    expect(
      folders().filter((id) => !existsSync(join(sandbox.dataDir, 'sessions', id, 'record.json'))),
    ).toEqual([])
    const { sessions, orphans } = await listSessions(installation, 'local')
    expect([sessions.filter((session) => !isLive(session)), orphans]).toEqual([[], []])
  }
  await tidySessions(installation, 'local')

  const { sessions } = await listSessions(installation, 'local')
  expect(sessions.length).toBeGreaterThan(1)
  expect(sessions.length).toBeLessThan(step)
  expect(sessions.map(({ id }) => id).toSorted()).toEqual(folders())
  await expect
    .poll(() => readFileSync(join(sandbox.home, 'ran'), 'utf8').trim().split('\n').toSorted())
    .toEqual(folders())
  for (const { id } of sessions) await expect.poll(() => logOf(sandbox, id)).toContain(id)
})

test('Ctrl-C while the old output is being printed swallows no line', async ({ sandbox }) => {
  const { id } = await cliJson(sandbox, ['run'])
  await cliJson(sandbox, ['send', id, 'seq 5000'])
  await cliJson(sandbox, ['sleep', id])
  const waker = spawnCli(sandbox, ['wake', id])
  const exited = once(waker, 'exit')
  await expect
    .poll(() => waker.exitCode !== null || sandbox.tmux('ls').includes(id), { interval: 1 })
    .toBe(true)
  if (waker.exitCode === null) process.kill(-waker.pid!, 'SIGINT')
  await exited

  await cliJson(sandbox, ['send', id, 'echo next$((1 + 1))'])
  await expect.poll(() => logOf(sandbox, id)).toContain('next2')
})

test('ten starts at once never pass the limit', async ({ sandbox }) => {
  addSleepingSessions(sandbox, MAX_TERMINALS - 3)
  const starts = Array.from({ length: 10 }, () =>
    createSession(openInstallation(CLI, sandbox.env), { command: ['cat'] }),
  )
  const results = await Promise.allSettled(starts)
  expect(results.filter(({ status }) => status === 'fulfilled')).toHaveLength(3)
  expect(readdirSync(join(sandbox.dataDir, 'sessions'))).toHaveLength(MAX_TERMINALS)
})

test('a command that the system would not start is refused with the cause, and the largest runs', async ({
  installation,
  sandbox,
}) => {
  const start = (command: string[], env = {}) => createSession(installation, { command, env })
  await expect(start(['echo', 'x'.repeat(140 * 1024)])).rejects.toThrow(
    'An argument of the command is 143,360 bytes',
  )
  await expect(start(['true'], { BIG: 'é'.repeat(70_000) })).rejects.toThrow(
    'The variable BIG is 140,004 bytes',
  )
  await expect(start(['echo', ...Array(6).fill('x'.repeat(100_000))])).rejects.toThrow('at most 524,288 fit')
  await expect(start(['echo', ...Array(5000).fill('x')])).rejects.toThrow('at most 4,000 fit')
  await expect(start(['echo', 'a\0b'])).rejects.toThrow('cannot hold a NUL')
  expect(readdirSync(join(sandbox.dataDir, 'sessions'))).toEqual([])

  const variables = Object.fromEntries(Array.from({ length: 3900 }, (_, at) => [`V${at}`, 'x']))
  const { id } = await start(
    ['sh', '-c', 'echo ${#1} $V3899; exec cat', 'sh', 'x'.repeat(128 * 1024 - 1)],
    variables,
  )
  await expect.poll(() => screenOf(sandbox, id)).toBe('131071 x')
})

test('a folder that cannot be entered is named at a start, and a wake takes the nearest that can', async ({
  sandbox,
}) => {
  const [outer, inner] = [join(sandbox.home, 'outer'), join(sandbox.home, 'outer/inner')]
  mkdirSync(inner, { recursive: true })
  // Root enters any folder, unless it gives that right up.
  const caps = '-dac_override,-dac_read_search'
  const caller = process.getuid?.() === 0 ? { prelude: `set -- setpriv --bounding-set ${caps} "$@"` } : {}
  const { id } = await cliJson(sandbox, ['run', '--cwd', inner], caller)
  await cliJson(sandbox, ['sleep', id], caller)
  chmodSync(outer, 0)
  try {
    expect((await runCli(sandbox, ['run', '--cwd', outer], caller)).stderr).toContain(
      `no permission to enter ${outer}`,
    )
    expect(await cliJson(sandbox, ['wake', id], caller)).toMatchObject({ state: 'idle', cwd: sandbox.home })
    expect(screenOf(sandbox, id)).toContain(`${inner} cannot be entered, so this is ${sandbox.home}.`)
  } finally {
    chmodSync(outer, 0o700)
  }
})
