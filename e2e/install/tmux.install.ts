import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from '../support/app'
import { copyScripts, run, runScript } from '../support/installed'

const FETCH = `import { requireTmux } from './scripts/setup/tmux.mjs'
  requireTmux()`

test('the tmux that two set-ups fetch at once works from a copy, with each of its terminals', async ({
  sandbox,
}) => {
  const project = copyScripts(sandbox)
  await Promise.all([runScript(FETCH, process.env, project), runScript(FETCH, process.env, project)])
  expect(readdirSync(join(project, 'vendor'))).toEqual(['tmux'])
  const copy = join(sandbox.root, 'a copy')
  cpSync(join(project, `vendor/tmux/linux-${process.arch}`), copy, { recursive: true })
  rmSync(project, { recursive: true })

  expect(await run(['find', copy, '-type', 'l'])).toBe('')
  expect(await run(['ldd', join(copy, 'bin/tmux')])).toMatch(/a copy.*libtinfo[^]*a copy.*libevent/)
  const env = { ...sandbox.env, TERMINFO: join(copy, 'terminfo'), TMUX_PROGRAM: join(copy, 'bin/tmux') }
  const terminals = (await run(['find', env.TERMINFO, '-type', 'f', '-printf', '%f '])).trim().split(' ')
  expect(terminals).toEqual(expect.arrayContaining(['xterm-256color', 'xterm-kitty', 'tmux-256color']))
  // tmux cannot draw on a dumb terminal.
  for (const TERM of terminals.filter((name) => name !== 'dumb')) {
    const attach = '"$TMUX_PROGRAM" -L "$TERM" -f /dev/null new-session true'
    expect(await run(['script', '-qec', attach, '/dev/null'], { ...env, TERM }), TERM).toContain('[exited]')
  }
})

test('a tmux that does not have the pinned hash is refused', async ({ sandbox }) => {
  const project = copyScripts(sandbox)
  const script = join(project, 'scripts/setup/tmux.mjs')
  writeFileSync(script, readFileSync(script, 'utf8').replace(/[\da-f]{64}/, '0'.repeat(64)))

  await expect(runScript(FETCH, process.env, project)).rejects.toThrow('which is not the pinned one')
  expect(readdirSync(join(project, 'vendor'), { recursive: true })).toEqual(['tmux'])
})
