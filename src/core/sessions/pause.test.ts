import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, onTestFinished } from 'vitest'
import { openInstallation } from '../installation'
import { byGeneration } from '../processes/stop'
import { CLI, screenOf, test } from '../testing/fixtures'
import { isAlive, type Sandbox } from '../testing/sandbox'
import { BASH, FISH, startShell, untilIdle, writeHomeFile, ZSH } from '../testing/shells'
import { startSshd } from '../testing/sshd'
import { Sessions } from './sessions'

const stateOf = (pid: number) =>
  spawnSync('ps', ['-o', 'state=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim()[0]

/** Writes its pid into the file that it is given, then reads a line from the terminal. */
const JOB = 'echo $$ >"$1"; read line; echo "job read $line"'

/** Leaves a process behind in a session of its own, which writes its pid into the file `pid`. */
const DETACH =
  'import os, signal, time; signal.signal(signal.SIGHUP, signal.SIG_IGN); os.fork() and os._exit(0); os.setsid(); print(os.getpid(), file=open("pid", "w")); time.sleep(600)'

async function pidIn(folder: string, name: string) {
  const read = () => (existsSync(join(folder, name)) ? Number(readFileSync(join(folder, name), 'utf8')) : 0)
  await expect.poll(read).toBeGreaterThan(0)
  return read()
}

async function startJob(sessions: Sessions, sandbox: Sandbox) {
  writeHomeFile(sandbox, 'job', JOB)
  const { id } = await sessions.create({ command: ['sh', 'job', 'pid'], cwd: sandbox.home })
  return { id, pid: await pidIn(sandbox.home, 'pid') }
}

test.for([BASH, ZSH, FISH])(
  '$name does not notice that its job was paused',
  async (shell, { installation, sandbox }) => {
    const sessions = new Sessions(installation)
    writeHomeFile(sandbox, 'job', JOB)
    const session = await startShell(installation, sandbox, shell)
    const { id } = session
    await sessions.send(id, 'cd; sh job suspended\r')
    const suspended = await pidIn(sandbox.home, 'suspended')
    await sessions.send(id, '\x1a')
    await untilIdle(session)
    await sessions.send(id, 'clear; sh job pid; touch next\r')
    const job = await pidIn(sandbox.home, 'pid')

    for (let round = 0; round < 5; round++) {
      await sessions.pause(id)
      expect(stateOf(job)).toBe('T')
      await sessions.resume(id)
      expect([stateOf(job) === 'T', stateOf(suspended)]).toEqual([false, 'T'])
    }
    await sessions.pause(id)
    await sessions.send(id, 'held\r')
    expect((await sessions.describe(id)).summary).toMatchObject({ paused: true, waitingForInput: false })
    expect(existsSync(join(sandbox.home, 'next'))).toBe(false)
    await sessions.resume(id)
    await expect.poll(() => existsSync(join(sandbox.home, 'next'))).toBe(true)
    await expect.poll(() => screenOf(sandbox, id)).toContain('job read held')
    expect(screenOf(sandbox, id).split('job read held')[1]).not.toMatch(/stopped|suspended/i)
  },
)

test('children that are detached, or started while the pause is under way, stop too', async ({
  installation,
  sandbox,
}) => {
  const sessions = new Sessions(installation)
  const command = ['sh', '-c', `python3 -c '${DETACH}'; while :; do sleep 600 & sleep 0.02; done`]
  const session = await sessions.create({ command, cwd: sandbox.home })
  const detached = await pidIn(sandbox.home, 'pid')
  await sessions.pause(session.id)
  const owner = { id: session.id, roots: [session.pane.pid] }
  const owned = (await session.server.processes.ownedBy([owner])).get(session.id)!
  expect(owned.map(({ pid }) => pid)).toContain(detached)
  expect(owned.filter(({ state }) => state !== 'T').map(({ pid }) => pid)).toEqual([session.pane.pid])
})

test('what a finished command left behind can be paused', async ({ installation, sandbox }) => {
  const sessions = new Sessions(installation)
  const { id } = await sessions.create({ command: ['python3', '-c', DETACH], cwd: sandbox.home })
  const detached = await pidIn(sandbox.home, 'pid')
  await expect.poll(async () => (await sessions.describe(id)).pane?.dead ?? true).toBe(true)
  await sessions.pause(id)
  expect([stateOf(detached), (await sessions.describe(id)).summary]).toMatchObject([
    'T',
    { state: 'exited', paused: true },
  ])
  await sessions.resume(id)
  expect(stateOf(detached)).not.toBe('T')
})

test('a pause that is cut short can be completed or undone by another process', async ({
  installation,
  sandbox,
}) => {
  const { id, pid } = await startJob(new Sessions(installation), sandbox)
  const session = await new Sessions(installation).describe(id)
  const { host } = session.server.processes
  const signal = host.signal.bind(host)
  async function dieWhile(isSent: boolean) {
    host.signal = async (...args) => {
      if (isSent) await signal(...args)
      throw new Error('killed')
    }
    await expect(new Sessions(installation).pause(id)).rejects.toThrow('killed')
  }
  const other = new Sessions(openInstallation(CLI, sandbox.env))

  await dieWhile(true)
  await expect.poll(() => stateOf(pid)).toBe('T')
  await other.resume(id)
  expect(stateOf(pid)).not.toBe('T')

  await dieWhile(false)
  await other.pause(id)
  expect(stateOf(pid)).toBe('T')
})

test('a paused session can be ended, put to sleep or interrupted, and comes back unpaused', async ({
  installation,
  sandbox,
}) => {
  const sessions = new Sessions(installation)
  const { id, pid } = await startJob(sessions, sandbox)
  await sessions.pause(id, { by: 'pressure', reason: 'it grew' })
  await sessions.endForMemory(id)
  expect(isAlive(pid)).toBe(false)
  expect(await sessions.describe(id)).toMatchObject({
    summary: { state: 'exited', paused: false },
    record: { endedBecause: 'you asked, after it grew' },
  })
  expect((await sessions.ledger.entries()).map(({ action }) => action)).toEqual(['end', 'pause'])
  await expect(sessions.pause(id)).rejects.toThrow('has finished')

  await sessions.startAgain(id, null)
  await sessions.pause(id)
  await sessions.reclaim(id, { action: 'sleep', reason: 'asked' })
  await expect(sessions.pause(id)).rejects.toThrow('is asleep')
  await sessions.send(id, '')
  expect((await sessions.describe(id)).record).not.toHaveProperty('paused')

  await sessions.pause(id)
  await sessions.send(id, '\x03')
  await expect.poll(async () => (await sessions.describe(id)).summary.state).toBe('idle')
})

test('a pause by hand never becomes one that lifts itself', async ({ installation, sandbox }) => {
  const sessions = new Sessions(installation)
  const { id, pid } = await startJob(sessions, sandbox)
  for (const by of ['pressure', 'user', 'pressure'] as const) await sessions.pause(id, { by, reason: by })
  await sessions.resume(id, 'there was room', 'pressure')
  expect([stateOf(pid), (await sessions.describe(id)).summary.pauseReason]).toEqual(['T', 'user'])
})

test('a session on an SSH host pauses and resumes', async ({ sandbox }) => {
  const sshd = await startSshd(sandbox)
  onTestFinished(() => sshd.stop())
  const sessions = new Sessions(openInstallation(CLI, sandbox.env))
  const { id } = await sessions.create({ host: 'box' })
  await sessions.send(id, `sh -c '${JOB}' job pid; touch next\r`)
  const job = await pidIn(sshd.home, 'pid')
  await sessions.pause(id)
  await sessions.send(id, 'held\r')
  expect([stateOf(job), existsSync(join(sshd.home, 'next'))]).toEqual(['T', false])
  await sessions.resume(id)
  await expect.poll(() => existsSync(join(sshd.home, 'next'))).toBe(true)
  expect(isAlive(job)).toBe(false)
})

test('every process is stopped once, and after its parent', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(), { maxLength: 40 }), (choices) => {
      const entries = choices.map((choice, at) => ({ pid: at + 1, parent: choice % (at + 1) })).toReversed()
      const generations = byGeneration(entries)
      const turnOf = (wanted: number) => generations.findIndex((all) => all.some(({ pid }) => pid === wanted))
      expect(generations.flat()).toHaveLength(entries.length)
      for (const { pid, parent } of entries) expect(turnOf(pid)).toBeGreaterThan(turnOf(parent))
    }),
  )
})
