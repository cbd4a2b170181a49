import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import fc from 'fast-check'
import { describe, expect } from 'vitest'
import type { Installation } from '../installation'
import { isLive, type LiveSession, type Locked, type Session } from '../model/session'
import { readLines } from '../output/read'
import { loadSession, withSession } from '../sessions/load'
import { putToSleep, wake } from '../sessions/sleep'
import { screenOf, test } from '../testing/fixtures'
import { isAlive } from '../testing/sandbox'
import {
  BASH,
  enter,
  FISH,
  OLD_BASH,
  startShell,
  type,
  untilIdle,
  writeHomeFile,
  ZSH,
} from '../testing/shells'
import { parseRecord, readShellStates } from './shell-integration'

const stateOf = async (session: Session) => (await readShellStates([session]))[0]
const wakeUp = (installation: Installation, { id }: LiveSession) =>
  withSession(installation, id, (session) => wake(installation, session))

describe.each([BASH, OLD_BASH, ZSH, FISH])('$name', (shell) => {
  test('a prompt turns off the mouse reports that a program left on', async ({ installation, sandbox }) => {
    const session = await startShell(installation, sandbox, shell)
    const modes = () =>
      sandbox.tmux('display', '-p', '-t', session.pane.id, '#{mouse_any_flag}#{mouse_sgr_flag}').trim()
    await type(session, `sh -c 'printf "\\033[?1003h\\033[?1006h"; read line; kill -9 $$'\r`)
    await expect.poll(modes).toBe('11')
    await type(session, '\r')
    await expect.poll(modes).toBe('00')
  })

  test('records the command, its exit code and the folder', async ({ installation, sandbox }) => {
    const folder = join(sandbox.home, 'a b\n日本')
    mkdirSync(folder)
    const session = await startShell(installation, sandbox, shell)
    expect(await stateOf(session)).toEqual({
      shellPid: session.record.pids[0],
      atPrompt: true,
      cwd: sandbox.home,
      command: null,
      commandCount: 0,
      exitCode: null,
      environmentChanged: false,
      commandStartedAt: null,
      commandEndedAt: null,
    })

    const command = `cd a*; sh -c 'read x; exit 7'`
    await type(session, `${command}\r`)
    await expect
      .poll(() => stateOf(session))
      .toMatchObject({ atPrompt: false, command, exitCode: null, commandEndedAt: null })
    await expect.poll(async () => (await loadSession(installation, session.id)).pane?.program).toBe('sh')
    await type(session, '\r')
    await untilIdle(session)
    const ended = await stateOf(session)
    expect(ended).toMatchObject({ command, exitCode: 7, cwd: folder, environmentChanged: false })
    expect(ended?.commandEndedAt).toBeGreaterThanOrEqual(ended?.commandStartedAt ?? Infinity)

    await type(session, '\r')
    await enter(session, 'true')
    expect(await stateOf(session)).toMatchObject({ command: 'true', exitCode: 0, commandCount: 2 })
  })

  test('a command that ends because its terminal has gone counts as interrupted', async ({
    installation,
    sandbox,
  }) => {
    const session = await startShell(installation, sandbox, shell)
    const shellPid = session.record.pids[0]!
    // The command sees the end of its input before the shell hears of the hang-up.
    await type(session, `trap '' HUP\r`)
    await type(session, 'cat\r')
    await expect.poll(async () => (await loadSession(installation, session.id)).pane?.program).toBe('cat')
    sandbox.tmux('kill-server')
    await expect.poll(() => isAlive(shellPid)).toBe(false)
    expect(await stateOf(session)).toMatchObject({ command: 'cat', exitCode: null })
  })

  test('marks prompts and commands for the viewer', async ({ installation, sandbox }) => {
    const session = await startShell(installation, sandbox, shell)
    const raw = join(sandbox.root, 'raw')
    writeFileSync(raw, '')
    sandbox.tmux('pipe-pane', '-t', session.pane.id, `cat >>${raw}`)
    await enter(session, 'false')

    const marks = () => [...readFileSync(raw, 'utf8').matchAll(/\x1b\]133;([ABC]|D;\d+)/g)].map(([, m]) => m)
    await expect.poll(() => marks().join(' ')).toContain('C D;1 A B')
  })

  test('notices a variable without storing it, and leaks nothing to children', async ({
    installation,
    sandbox,
  }) => {
    const session = await startShell(installation, sandbox, shell, 'export FROM_RC=hunter2')
    await enter(session, 'export ADDED=$FROM_RC')
    expect((await stateOf(session))?.environmentChanged).toBe(true)
    for (const name of readdirSync(session.dir).filter((file) => file.startsWith('shell-'))) {
      expect(readFileSync(join(session.dir, name), 'utf8')).not.toContain('hunter2')
    }
    await enter(session, shell === FISH ? 'set -e ADDED' : 'unset ADDED')
    expect((await stateOf(session))?.environmentChanged).toBe(false)

    await enter(session, 'env >seen')
    const seen = readFileSync(join(sandbox.home, 'seen'), 'utf8')
    expect(seen).not.toMatch(/__tundra|ZDOTDIR|133;/)
    expect(/^PATH=(.*)/m.exec(seen)?.[1]?.split(':')).toContain(join(sandbox.dataDir, 'bin'))
  })

  test.for(['sleep', 'a power cut'])(
    'history and folder survive %s',
    async (how, { installation, sandbox }) => {
      const session = await startShell(installation, sandbox, shell)
      await enter(session, 'cd /usr')
      await enter(session, 'echo remembered >>~/runs')
      if (how === 'sleep')
        await withSession(installation, session.id, (fresh) =>
          putToSleep(installation, fresh as Locked<LiveSession>),
        )
      else await installation.local.signal([session.pane.pid, ...session.record.pids], 'SIGKILL')
      await expect.poll(async () => isLive(await loadSession(installation, session.id))).toBe(false)
      const asleep = await loadSession(installation, session.id)
      expect(await stateOf(asleep)).toMatchObject({ cwd: '/usr', atPrompt: false })

      // fish dates history in whole seconds, rounded up, and loads only what is older than itself.
      if (shell === FISH) await setTimeout(2000)
      const woken = await wakeUp(installation, session)
      expect((await stateOf(woken))?.command ?? null).toBeNull()
      await untilIdle(woken)
      await enter(woken, '\x10')
      expect(readFileSync(join(sandbox.home, 'runs'), 'utf8')).toBe('remembered\nremembered\n')
    },
  )
})

describe.each([BASH, OLD_BASH])("$name beside the user's own hooks", (shell) => {
  const rc = `set -ua -o noclobber
export PROMPT_COMMAND='PS1="[$?] > ";'
trap 'echo "$BASH_COMMAND" >>~/debugged' DEBUG`

  test('they keep working, with the right $? and $_', async ({ installation, sandbox }) => {
    const session = await startShell(installation, sandbox, shell, rc)
    await enter(session, 'sh -c "exit 3" last-word')
    await enter(session, 'echo "$? $_"; env | grep -c __tundr[a]')

    await expect
      .poll(() => screenOf(sandbox, session.id).split('\n'))
      .toEqual([
        '[0] > sh -c "exit 3" last-word',
        '[3] > echo "$? $_"; env | grep -c __tundr[a]',
        expect.stringMatching(/^3 /),
        '0',
        '[1] >',
      ])
    expect(readFileSync(join(sandbox.home, 'debugged'), 'utf8')).toContain('last-word')
    expect(await stateOf(session)).toMatchObject({ exitCode: 1, environmentChanged: false })
  })

  test('replacing PROMPT_COMMAND does not end the integration', async ({ installation, sandbox }) => {
    const session = await startShell(installation, sandbox, shell)
    await type(session, 'PROMPT_COMMAND=true\rcd /usr\recho "$_" >~/last\r')

    await expect.poll(() => stateOf(session)).toMatchObject({ cwd: '/usr', atPrompt: true })
    await expect.poll(() => readFileSync(join(sandbox.home, 'last'), 'utf8')).toBe('/usr\n')
  })
})

test('bash does not record a command that is kept out of the history', async ({ installation, sandbox }) => {
  const session = await startShell(installation, sandbox, BASH, 'HISTCONTROL=ignoreboth')
  await enter(session, 'true')
  await enter(session, ' false')
  expect(await stateOf(session)).toMatchObject({ command: null, exitCode: 1 })
})

test("zsh reads the user's ZDOTDIR in order, under unusual options", async ({ installation, sandbox }) => {
  sandbox.env.ZDOTDIR = join(sandbox.home, 'dots')
  for (const name of ['.zshenv', '.zprofile', '.zlogin']) {
    writeHomeFile(sandbox, `dots/${name}`, `order+=" ${name}"`)
  }
  const rc = `order+=" .zshrc"; setopt no_unset ksh_arrays no_clobber sh_word_split warn_create_global
mine() { PS1="[$?] > " }; precmd_functions=(mine); preexec_functions=()`
  const session = await startShell(installation, sandbox, { ...ZSH, rcFile: 'dots/.zshrc' }, rc)
  await enter(session, 'echo $order; printenv ZDOTDIR; false')

  await expect
    .poll(() =>
      screenOf(sandbox, session.id)
        .split('\n')
        .map((line) => line.trimEnd()),
    )
    .toEqual([
      '[0] > echo $order; printenv ZDOTDIR; false',
      '.zshenv .zprofile .zshrc .zlogin',
      sandbox.env.ZDOTDIR,
      '[1] >',
    ])
})

test("fish's own prompt keeps its lines and its status", async ({ installation, sandbox }) => {
  const rc = `set fish_greeting; function fish_prompt; printf '\\nstatus %s\\n> ' "$pipestatus"; end`
  const session = await startShell(installation, sandbox, FISH, rc)
  await enter(session, 'true | false')
  await expect.poll(() => screenOf(sandbox, session.id)).toMatch(/false *\n *\nstatus 0 1 *\n>$/)
})

test('a record is read whole or not at all, and only from its own shell', () => {
  const field = fc.string({ unit: 'grapheme' }).filter((text) => !text.includes('\0'))
  fc.assert(
    fc.property(field, field, fc.string({ unit: 'binary' }), fc.nat(), (a, b, leftover, cut) => {
      const text = ['1', '42', a, b, ''].join('\0')
      expect(parseRecord(text + leftover, 'command', 42)).toEqual([a, b])
      expect(parseRecord(text.slice(0, cut % text.length), 'command', 42)).toBeNull()
      expect(parseRecord(text, 'command', 43)).toBeNull()
      expect(parseRecord(`2${text.slice(1)}`, 'command', 42)).toBeNull()
    }),
  )
})

test('the log holds a line of zsh as it ran, without the suggestions on the way', async ({
  installation,
  sandbox,
}) => {
  // As zsh-autosuggestions does it. This one is wider than the terminal.
  const rc = `PS1='> '; suggest() { zle .self-insert; POSTDISPLAY="$RANDOM ${'never '.repeat(20)}" }; zle -N self-insert suggest`
  const session = await startShell(
    installation,
    sandbox,
    ZSH,
    `${rc}; accept() { POSTDISPLAY=; zle .accept-line }; zle -N accept-line accept`,
  )
  let typed = ''
  for (const keys of ['ec', 'ho ', 'ran']) {
    typed += keys
    await type(session, keys)
    await expect.poll(() => screenOf(sandbox, session.id)).toMatch(new RegExp(`> ${typed}\\d+ never`))
  }
  await enter(session, '')
  await expect.poll(async () => (await readLines(session, 0, 100)).lines).toEqual(['> echo ran ⏎ ran', '> '])
})
