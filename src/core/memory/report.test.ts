import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { type Installation, openInstallation } from '../installation'
import { createSession } from '../sessions/create'
import { loadSession } from '../sessions/load'
import { endUserTmuxSession, measureMemory } from '../sessions/memory'
import { CLI, test } from '../testing/fixtures'
import { isAlive, type Sandbox } from '../testing/sandbox'
import { listUserTmuxSessions } from './user-tmux'

const MIB = 2 ** 20
const DETACHED = `python3 -c 'import os,time; os.fork() and os._exit(0); os.setsid(); print(os.getpid(), file=open("detached", "w"), flush=True); time.sleep(600)'`

async function report(installation: Installation, appPid: number | null = null) {
  const measured = await measureMemory(installation, 'local', appPid)
  if (!measured.ok) throw new Error(measured.reason)
  return measured
}

const userTmux = ({ env }: Sandbox, ...args: string[]) =>
  spawnSync('tmux', ['-f', '/dev/null', ...args], { env, encoding: 'utf8' }).stdout.trim()

test('sessions come largest first, by their whole trees, and no process twice', async ({
  installation,
  sandbox,
}) => {
  await createSession(installation, { name: 'small', command: ['sleep', '600'] })
  const hog = `python3 -c 'import time; a = b"x" * (64 << 20); time.sleep(600)'; :`
  await createSession(installation, { name: 'hog', command: ['sh', '-c', hog] })
  sandbox.tmux('new-session', '-d', '-s', 'stray', 'sleep 600')

  await expect
    .poll(async () => (await report(installation)).sessions[0]?.memoryBytes)
    .toBeGreaterThan(64 * MIB)
  const { sessions, orphans, app } = await report(installation, process.pid)
  expect(sessions.map(({ name }) => name)).toEqual(['hog', 'small'])
  expect(sessions[0]?.processes[0]?.command).toContain('64 << 20')
  expect(orphans.map(({ id }) => id)).toEqual(['stray'])
  expect(app.processes.map(({ pid }) => pid)).toEqual(
    expect.arrayContaining([process.pid, Number(sandbox.tmux('display', '-p', '#{pid}'))]),
  )
  const pids = [...sessions, ...orphans, app].flatMap(({ processes }) => processes.map(({ pid }) => pid))
  expect(new Set(pids).size).toBe(pids.length)
})

test('a finished session is listed while its detached child runs', async ({ installation, sandbox }) => {
  const file = join(sandbox.home, 'detached')
  const script = `${DETACHED}; until [ -s detached ]; do sleep 0.05; done`
  const { id } = await createSession(installation, { command: ['sh', '-c', script] })
  await expect.poll(async () => (await loadSession(installation, id)).pane?.dead).toBe(true)

  const pid = Number(readFileSync(file, 'utf8'))
  expect((await report(installation)).sessions).toMatchObject([{ id, processes: [{ pid }] }])
})

test('an app started from a terminal counts as the app', async ({ installation }) => {
  const { record } = await createSession(installation, { command: ['sleep', '600'] })
  const { sessions, app } = await report(installation, record.pids[0])

  expect(app.processes.map(({ pid }) => pid)).toContain(record.pids[0])
  expect(sessions[0]?.processes.map(({ pid }) => pid)).not.toContain(record.pids[0])
})

test('measuring starts no server', async ({ installation, sandbox }) => {
  expect(await report(installation)).toMatchObject({ sessions: [], userTmux: [], app: { processes: [] } })
  expect(existsSync(join(sandbox.root, `tmux-${process.getuid?.()}`, 'default'))).toBe(false)
  expect(existsSync((await installation.server('local')).socket)).toBe(false)
})

test('a tmux that cannot be run is a failure, not an empty list', async ({ sandbox }) => {
  const tmuxPath = join(sandbox.root, 'tmux')
  writeFileSync(tmuxPath, '#!/bin/sh\n[ "$1" = -V ] && exec echo tmux 3.4\necho broken >&2\nexit 1\n', {
    mode: 0o700,
  })
  sandbox.writeSettings({ tmuxPath })
  const installation = openInstallation(CLI, sandbox.env)

  expect(await measureMemory(installation, 'local', null)).toEqual({ ok: false, reason: 'tmux: broken' })
})

test("the user's tmux has its own rows, also when started from a terminal", async ({ installation }) => {
  const script = 'tmux -f /dev/null new-session -d -s mine "exec sleep 601"; exec sleep 600'
  await createSession(installation, { command: ['sh', '-c', script] })

  await expect
    .poll(async () => (await report(installation)).userTmux)
    .toMatchObject([{ name: 'mine', processes: [{ command: 'sleep 601' }] }])
})

test("ending one of the user's sessions takes exactly that one", async ({ installation, sandbox }) => {
  const start = (name: string) =>
    Number(userTmux(sandbox, 'new-session', '-dP', '-F', '#{pane_pid}', '-s', name, 'exec sleep 600'))
  const [work, workshop] = [start('work'), start('workshop')]
  userTmux(sandbox, 'new-session', '-d', '-s', 'twin', '-t', 'workshop')

  await expect(endUserTmuxSession(installation, 'local', 'works')).rejects.toThrow('no session named works')
  await endUserTmuxSession(installation, 'local', 'work')
  await endUserTmuxSession(installation, 'local', 'twin')

  expect([isAlive(work), isAlive(workshop)]).toEqual([false, true])
  expect(await listUserTmuxSessions(installation.local)).toMatchObject([{ name: 'workshop' }])
})
