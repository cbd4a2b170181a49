import { existsSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { test as base } from 'vitest'
import { type Installation, openInstallation } from '../installation'
import { SYSTEM_TMUX } from './earlier-server'
import { createSandbox, type Sandbox } from './sandbox'

export const CLI = [process.execPath, resolve('bin/tundra.js')]

export const BUNDLED_TMUX = resolve(`vendor/tmux/${process.platform}-${process.arch}/bin/tmux`)

/** The machine's own tmux, and ours where set-up could fetch it. `TUNDRA_TEST_TMUX_DIR` adds another. */
export const TMUX_VERSIONS = [
  { name: 'the system tmux', tmuxDir: dirname(SYSTEM_TMUX) },
  ...(existsSync(BUNDLED_TMUX) ? [{ name: 'the bundled tmux', tmuxDir: '' }] : []),
  ...(process.env.TUNDRA_TEST_TMUX_DIR
    ? [{ name: 'another tmux', tmuxDir: process.env.TUNDRA_TEST_TMUX_DIR }]
    : []),
]

export function testOn(tmuxDir: string) {
  return base.extend<{ sandbox: Sandbox; installation: Installation }>({
    sandbox: async ({}, use) => {
      const sandbox = createSandbox({ tmuxDir })
      await use(sandbox)
      await sandbox.dispose()
    },
    installation: ({ sandbox }, use) => use(openInstallation(CLI, sandbox.env)),
  })
}

export const test = testOn('')

/** A session's scrollback and screen, as tmux has them. */
export function screenOf(sandbox: Sandbox, id: string) {
  return sandbox.tmux('capture-pane', '-pJ', '-S', '-', '-t', `=${id}:`).trimEnd()
}
