import { resolve } from 'node:path'
import { test as base } from 'vitest'
import { type Installation, openInstallation } from '../installation'
import { createSandbox, type Sandbox } from './sandbox'

export const CLI = [process.execPath, resolve('bin/tundra.js')]

/** The machine's own tmux, and 3.6a where `npm test` could install it. */
export const TMUX_VERSIONS = [
  { name: 'the system tmux', tmuxDir: '' },
  ...(process.env.TUNDRA_TEST_NEW_TMUX_DIR
    ? [{ name: 'tmux 3.6a', tmuxDir: process.env.TUNDRA_TEST_NEW_TMUX_DIR }]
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
