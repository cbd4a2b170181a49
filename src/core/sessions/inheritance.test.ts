import { execFileSync } from 'node:child_process'
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect } from 'vitest'
import type { LiveSession, Locked } from '../model/session'
import { cliJson } from '../testing/cli'
import { screenOf, test as onAnyTmux, testOn, TMUX_VERSIONS } from '../testing/fixtures'
import { isAlive, type Sandbox } from '../testing/sandbox'
import { startShell, writeHomeFile, ZSH } from '../testing/shells'
import { createSession } from './create'
import { withSession } from './load'
import { putToSleep, wake } from './sleep'

/** What a line prints in the session, when that caller sends it. */
async function printed(sandbox: Sandbox, id: string, line: string, caller?: Parameters<typeof cliJson>[2]) {
  const file = join(sandbox.home, 'printed')
  rmSync(file, { force: true })
  await cliJson(sandbox, ['send', id, `{ ${line}; } >~/printing; mv ~/printing ~/printed`], caller)
  await expect.poll(() => existsSync(file)).toBe(true)
  return readFileSync(file, 'utf8').trim()
}

async function killServer(sandbox: Sandbox) {
  const pid = Number(sandbox.tmux('display', '-p', '#{pid}'))
  process.kill(pid, 'SIGKILL')
  await expect.poll(() => isAlive(pid)).toBe(false)
}

describe.each(TMUX_VERSIONS)('on $name', ({ tmuxDir }) => {
  const test = testOn(tmuxDir)

  test('a woken shell has what its starter gave it, and nothing of its waker or of who started tmux', async ({
    sandbox,
  }) => {
    await cliJson(sandbox, ['run', 'true'], { env: { FIRST: 'x' }, prelude: 'umask 027; ulimit -Sf 9000' })
    const starter = {
      env: { STAGE: 'test "#{x}" $y\nПётр', DISPLAY: ':71', SSH_AUTH_SOCK: '/old' },
      prelude: 'umask 077; ulimit -St 5000; ulimit -n 500; renice 7 -p $$ >/dev/null',
    }
    const { id } = await cliJson(
      sandbox,
      ['run', '--env', 'GIVEN=s3cret', '--env', 'SSH_AUTH_SOCK=/given'],
      starter,
    )
    const state =
      'echo "$0 $STAGE $GIVEN [$KEY$FIRST] $SSH_AUTH_SOCK" $(umask; ulimit -St; ulimit -Hn; ulimit -Sf; ps -o ni= -p $$)'
    const expected = `/bin/bash ${starter.env.STAGE} s3cret [] /given 0077 5000 500 unlimited 7`
    expect(await printed(sandbox, id, state)).toBe(expected)

    for (const DISPLAY of [':72', ':73']) {
      await cliJson(sandbox, ['sleep', id])
      const waker = {
        env: { STAGE: 'live', KEY: 'x', SHELL: '/bin/zsh', DISPLAY, SSH_AUTH_SOCK: '/new' },
        prelude: 'umask 0',
      }
      expect(await cliJson(sandbox, ['ls'], waker)).toMatchObject([{ command: '/bin/bash', state: 'asleep' }])
      expect(await printed(sandbox, id, `${state}; echo $DISPLAY`, waker)).toBe(`${expected}\n${DISPLAY}`)
    }
    expect(sandbox.tmux('show-environment', '-g')).not.toMatch(/STAGE|GIVEN|FIRST/)
    const encoded = Buffer.from('s3cret').toString('base64')
    const grep = `grep -rlE 's3cret|${encoded}' . --exclude-dir=output-v1 --exclude='*.sock' || :`
    expect(execFileSync('sh', ['-c', grep], { cwd: sandbox.dataDir, encoding: 'utf8' })).toBe('')
  })
})

onAnyTmux(
  'after its server has died, a shell gets the login environment and is told what is gone',
  async ({ sandbox }) => {
    appendFileSync(join(sandbox.home, '.bash_profile'), 'export FROM_PROFILE=1\n')
    const { id } = await cliJson(sandbox, ['run', '--env', 'GIVEN=1'], {
      env: { STAGE: 'test', FROM_PROFILE: '1' },
      prelude: 'umask 077',
    })
    await killServer(sandbox)

    const waker = { env: { STAGE: 'live', KEY: 'x', DISPLAY: ':72' }, prelude: 'umask 0' }
    expect(
      await printed(sandbox, id, 'echo "[$STAGE$KEY$GIVEN]" $FROM_PROFILE $DISPLAY $(umask)', waker),
    ).toBe('[] 1 :72 0077')
    expect(screenOf(sandbox, id)).toContain('Gone with its tmux server: GIVEN, STAGE.')

    await cliJson(sandbox, ['sleep', id])
    await cliJson(sandbox, ['wake', id])
    expect(screenOf(sandbox, id).match(/Gone with/g)).toHaveLength(1)
  },
)

onAnyTmux(
  "a command that starts again after its server has died gets the profile's variables",
  async ({ installation, sandbox }) => {
    appendFileSync(join(sandbox.home, '.bash_profile'), 'export FROM_PROFILE=yes\n')
    const command = ['sh', '-c', 'echo "profile: $FROM_PROFILE"; exec cat']
    const { id } = await createSession(installation, { command })
    await killServer(sandbox)
    await withSession(installation, id, (session) => wake(installation, session, command))
    await expect.poll(() => screenOf(sandbox, id)).toContain('profile: yes')
  },
)

onAnyTmux(
  'a session keeps its shell when the setting changes, until that shell is uninstalled',
  async ({ sandbox }) => {
    const shell = join(sandbox.root, 'bin/bash')
    mkdirSync(join(sandbox.root, 'bin'))
    symlinkSync('/bin/bash', shell)
    sandbox.writeSettings({ shell })
    const { id } = await cliJson(sandbox, ['run'])
    sandbox.writeSettings({})
    await cliJson(sandbox, ['sleep', id])
    expect(await printed(sandbox, id, 'echo $0')).toBe(shell)

    await cliJson(sandbox, ['sleep', id])
    rmSync(shell)
    expect(await printed(sandbox, id, 'echo $0')).toBe('/bin/bash')
    expect(screenOf(sandbox, id)).toContain(`${shell} no longer exists, so this is /bin/bash.`)
  },
)

onAnyTmux("going to sleep runs none of the user's code", async ({ installation, sandbox }) => {
  writeHomeFile(sandbox, '.zlogout', 'touch ~/ran\n')
  const { id, record } = await startShell(installation, sandbox, ZSH, 'zshexit() { touch ~/ran }')
  await withSession(installation, id, (session) => putToSleep(installation, session as Locked<LiveSession>))
  expect([isAlive(record.pids[0]!), existsSync(join(sandbox.home, 'ran'))]).toEqual([false, false])
})

onAnyTmux(
  "variables named like the wrapper's own, and a PATH without its tools, are left as given",
  async ({ installation, sandbox }) => {
    const env = { PATH: '/nowhere', dir: 'a', kind: 'b', folder: 'c', modes: 'd' }
    const command = ['/bin/sh', '-c', 'echo "$PATH $dir $kind $folder $modes"; read line']
    const { id } = await createSession(installation, { command, env })
    await expect.poll(() => screenOf(sandbox, id)).toBe('/nowhere a b c d')
    await withSession(installation, id, (session) => putToSleep(installation, session as Locked<LiveSession>))
    await withSession(installation, id, (session) => wake(installation, session, command))
    await expect.poll(() => screenOf(sandbox, id)).toMatch(/^\/nowhere a b c d\n(\^C\n)?\/nowhere a b c d$/)
  },
)
