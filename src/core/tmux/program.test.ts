import { cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { openInstallation } from '../installation'
import { isLive } from '../model/session'
import { createSession } from '../sessions/create'
import { loadSession } from '../sessions/load'
import { SYSTEM_TMUX } from '../testing/earlier-server'
import { BUNDLED_TMUX, CLI, test } from '../testing/fixtures'
import { canAttach, isSupported } from './program'

test.each([
  ['3.3a', true],
  ['3.4', true],
  ['3.10', true],
  ['4.0', true],
  ['next-3.7', true],
  ['master', true],
  ['3.3', false],
  ['3.2a', false],
  ['2.9a', false],
])('tmux %s is supported: %s', (version, expected) => {
  expect(isSupported(version)).toBe(expected)
})

test.each([
  ['3.5a', '3.3a', true],
  ['3.3a', '3.4', true],
  ['3.6a', '3.7', true],
  ['3.7c', '3.6', true],
  ['3.6a', '3.5a', false],
  ['3.3a', '3.6a', false],
  ['3.7', '3.8', false],
  ['3.8', '3.8', true],
])('a client of %s can attach to a server of %s: %s', (client, server, expected) => {
  expect(canAttach(client, server)).toBe(expected)
})

const choiceOf = async (...args: Parameters<typeof openInstallation>) =>
  (await openInstallation(...args).servers('local')).choice()

test.runIf(existsSync(BUNDLED_TMUX))(
  'the bundled tmux runs from a copy, which outlives the app and leaves no variable in a terminal',
  async ({ sandbox }) => {
    const appDir = join(sandbox.root, 'app')
    cpSync('vendor/tmux', join(appDir, 'vendor/tmux'), { recursive: true })
    const installation = openInstallation(CLI, sandbox.env, { appDir })
    const { id } = await createSession(installation, { command: ['sh', '-c', 'env; exec cat'] })
    expect(await choiceOf(CLI, sandbox.env, { appDir })).toMatchObject({ source: 'bundled', version: '3.6a' })
    rmSync(appDir, { recursive: true })

    const session = await loadSession(openInstallation(CLI, sandbox.env, { appDir }), id)
    expect(isLive(session)).toBe(true)
    const client = await session.server.attach({ output() {}, notification() {}, closed() {} })
    const screen = async () => (await client.run([['capture-pane', '-pJ', '-S', '-', '-t', `=${id}:`]]))[0]
    await expect.poll(screen).toContain('TUNDRA_SESSION=')
    expect(await screen()).not.toMatch(/TERMINFO|TUNDRA_LIMITS/)
    await client.close()
  },
)

test("without a bundled tmux that runs, the system's is used", async ({ sandbox }) => {
  const appDir = join(sandbox.root, 'app')
  expect(await choiceOf(CLI, sandbox.env, { appDir })).toMatchObject({ source: "the system's" })

  const folder = join(appDir, `vendor/tmux/${process.platform}-${process.arch}`)
  mkdirSync(join(folder, 'bin'), { recursive: true })
  writeFileSync(join(folder, 'bin/tmux'), '\x7fELF for another system', { mode: 0o755 })
  writeFileSync(join(folder, 'VERSION'), '3.6a')
  expect(await choiceOf(CLI, sandbox.env, { appDir })).toMatchObject({ source: "the system's" })
})

test('the setting names another tmux, and a wrong one is named and passed over', async ({ sandbox }) => {
  sandbox.useTmux(SYSTEM_TMUX)
  expect(await choiceOf(CLI, sandbox.env)).toMatchObject({
    source: 'the tmuxPath setting',
    settingProblem: null,
  })

  writeFileSync(join(sandbox.home, 'old'), '#!/bin/sh\necho tmux 3.1c\n', { mode: 0o755 })
  for (const [path, problem] of [
    ['~/old', 'names tmux 3.1c, and Tundra needs 3.3a'],
    ['~/.bash_profile', `${sandbox.home}/.bash_profile, which is not a tmux that runs`],
    ['/no/such', '/no/such, which is not a tmux that runs'],
  ]) {
    sandbox.useTmux(path!)
    const choice = await choiceOf(CLI, sandbox.env)
    expect(choice?.settingProblem).toContain(problem)
    expect(choice?.source).not.toBe('the tmuxPath setting')
  }
})
