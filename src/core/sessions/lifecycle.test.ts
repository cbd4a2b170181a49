import { spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect } from 'vitest'
import { isAsleep, isLive, type LiveSession, type Locked } from '../model/session'
import { screenOf, testOn, TMUX_VERSIONS } from '../testing/fixtures'
import { isAlive } from '../testing/sandbox'
import { untilIdle } from '../testing/shells'
import { pasteText, sendText } from '../tmux/input'
import { adoptOrphan, createSession } from './create'
import { describeSessions } from './describe'
import { endSession } from './end'
import { listSessions, loadSession, withSession } from './load'
import { lastScreen } from './saved-screen'
import { putToSleep, wake } from './sleep'
import { tidySessions } from './tidy'

const type = (session: LiveSession, text: string) => session.server.run(sendText(session.pane.id, text))
const numberIn = (path: string) => (existsSync(path) ? Number(readFileSync(path, 'utf8')) : 0)

describe.each(TMUX_VERSIONS)('on $name', ({ tmuxDir }) => {
  const test = testOn(tmuxDir)

  test('a command keeps its exit code and last output after its pane is collected', async ({
    installation,
  }) => {
    const { id } = await createSession(installation, { command: ['sh', '-c', 'echo last words; exit 3'] })
    await expect.poll(async () => (await loadSession(installation, id)).pane?.dead).toBe(true)
    await tidySessions(installation, 'local')

    const session = await loadSession(installation, id)
    expect(session).toMatchObject({ pane: null, ended: { exitCode: 3 } })
    expect((await lastScreen(installation, session)).data).toContain('last words')
  })

  test('names, folders, arguments and variables stay text', async ({ installation, sandbox }) => {
    const nasty = `a b;$(touch x) #{pid} #(touch y) ##[z] %d ~ "q" 'r' \\ 日本\nnext`
    const cwd = join(sandbox.home, nasty)
    mkdirSync(cwd)
    const script = 'printf "%s|%s|%s" "$1" "$V" "$PWD" >"$HOME/seen"; sleep 60'
    const command = ['sh', '-c', script, 'sh', nasty]
    await createSession(installation, { name: nasty, cwd, env: { V: nasty }, command })

    await expect.poll(() => readFileSync(join(sandbox.home, 'seen'), 'utf8')).toBe(`${nasty}|${nasty}|${cwd}`)
    const [described] = await describeSessions((await listSessions(installation, 'local')).sessions)
    expect(described?.summary).toMatchObject({ name: nasty, cwd, state: 'running' })
  })

  test("a terminal's environment is a terminal's, not the launcher's", async ({ installation, sandbox }) => {
    Object.assign(sandbox.env, { ELECTRON_RUN_AS_NODE: '1', npm_config_x: '1', TMUX: '/x,1,1', KEPT: 'yes' })
    const { id } = await createSession(installation, { command: ['sh', '-c', 'env >seen; sleep 60'] })

    const seen = () => readFileSync(join(sandbox.home, 'seen'), 'utf8').split('\n')
    const expected = [
      'TERM=xterm-256color',
      'COLORTERM=truecolor',
      'TERM_PROGRAM=tundra',
      'KEPT=yes',
      'SHELL=/bin/bash',
    ]
    await expect.poll(seen).toEqual(expect.arrayContaining([...expected, `TUNDRA_SESSION=${id}`]))
    expect(seen().filter((line) => /^(TMUX=|TMUX_PANE|ELECTRON|npm_)/.test(line))).toEqual([])
  })

  test('ending reaches detached and stubborn children, and spares shared daemons', async ({
    installation,
    sandbox,
  }) => {
    const session = await createSession(installation, {})
    const other = await createSession(installation, {})
    const child = (name: string) => `sh -c 'trap "" INT HUP; echo $$ >${name}; exec sleep 600'`
    await type(
      session,
      `tmux new -d 'echo $$ >theirs; sleep 600'; (setsid ${child('a')} &); (${child('b')} &); ${child('c')}\n`,
    )
    const pids = () => ['a', 'b', 'c', 'theirs'].map((name) => numberIn(join(sandbox.home, name)))
    await expect.poll(() => pids().every(Boolean)).toBe(true)

    await endSession(installation, session.id)
    expect(pids().map(isAlive)).toEqual([false, false, false, true])
    expect(isLive(await loadSession(installation, other.id))).toBe(true)
    expect(await loadSession(installation, session.id)).toMatchObject({
      pane: null,
      ended: { exitCode: 129 },
    })
  })

  test('what a finished command left running lives on, and can be ended', async ({
    installation,
    sandbox,
  }) => {
    const script = '(sleep 1.5; echo still here; sleep 600) & echo $! >child'
    const { id } = await createSession(installation, { command: ['sh', '-c', script] })
    await expect.poll(() => screenOf(sandbox, id)).toContain('still here')
    expect((await loadSession(installation, id)).ended).toMatchObject({ exitCode: 0 })

    await endSession(installation, id, 50)
    expect(isAlive(numberIn(join(sandbox.home, 'child')))).toBe(false)
    expect((await loadSession(installation, id)).ended).toMatchObject({ exitCode: 0 })
  })

  test('a shell sleeps and wakes with its scrollback, history and nearest folder', async ({
    installation,
    sandbox,
  }) => {
    const session = await createSession(installation, {})
    const { id, record } = session
    await type(session, 'mkdir -p a/b; cd a/b; seq 1 100\n')
    await expect.poll(() => screenOf(sandbox, id)).toMatch(/100\n\$$/)

    await withSession(installation, id, (fresh) => putToSleep(installation, fresh as Locked<LiveSession>))
    expect(isAsleep(await loadSession(installation, id))).toBe(true)
    expect(isAlive(record.pids[0]!)).toBe(false)

    rmSync(join(sandbox.home, 'a/b'), { recursive: true })
    const woken = await withSession(installation, id, (fresh) => wake(installation, fresh))
    await type(woken, 'echo "in $PWD"; history\n')
    await expect.poll(() => screenOf(sandbox, id)).toMatch(/1 +mkdir -p a\/b/)
    const screen = screenOf(sandbox, id)
    expect(screen.match(/^\d+$/gm)).toEqual(Array.from({ length: 100 }, (_, at) => String(at + 1)))
    expect(screen).toContain(`in ${sandbox.home}/a\n`)
    expect(screen).toContain('no longer exists')
  })

  test.for(['bash', 'zsh', 'fish'])(
    '%s, when ended, does not look as if it was left',
    async (shell, { installation, sandbox }) => {
      sandbox.writeSettings({ shell })
      writeFileSync(join(sandbox.home, '.zshrc'), '')
      const session = await createSession(installation, {})
      await expect.poll(async () => (await describeSessions([session]))[0]?.summary.state).toBe('idle')
      expect((await endSession(installation, session.id)).ended).toMatchObject({ exitCode: 129 })
    },
  )

  test('an editor that was launched and let go of outlives its terminal', async ({
    installation,
    sandbox,
  }) => {
    const session = await createSession(installation, {})
    const launch = (name: string, as: string) =>
      `(setsid bash -c 'echo $$ >${name}; exec -a "${as}" sleep 600' &)`
    await type(session, `${launch('ide', '/opt/code')}; ${launch('robot', '/opt/chrome --headless')}\n`)
    const pids = () => ['ide', 'robot'].map((name) => numberIn(join(sandbox.home, name)))
    await expect
      .poll(() =>
        pids().map(
          (pid) => pid && spawnSync('ps', ['-o', 'args=', '-p', `${pid}`]).stdout.includes('bash') === false,
        ),
      )
      .toEqual([true, true])

    await endSession(installation, session.id, 50)
    expect(pids().map(isAlive)).toEqual([true, false])
  })

  test('no paste can close its own bracket', async ({ installation, sandbox }) => {
    const session = await createSession(installation, {})
    await expect.poll(() => screenOf(sandbox, session.id)).toBe('$')
    await session.server.run(pasteText(session.pane.id, '\x1b\x1b\0[201~touch ran\nend'))
    await expect.poll(() => screenOf(sandbox, session.id)).toBe('$ [201~touch ran\nend')
  })

  test('a command that slept or was ended keeps its folder', async ({ installation, sandbox }) => {
    const start = () => createSession(installation, { command: ['sleep', '600'] })
    const [slept, ended] = [await start(), await start()]
    await withSession(installation, slept.id, (fresh) =>
      putToSleep(installation, fresh as Locked<LiveSession>),
    )
    await endSession(installation, ended.id)

    const { sessions } = await listSessions(installation, 'local')
    expect(sessions.map(({ record }) => record.cwd)).toEqual([sandbox.home, sandbox.home])
  })

  test('after the tmux server dies, sessions are asleep, not finished', async ({ installation, sandbox }) => {
    const sessions = [
      await createSession(installation, {}),
      await createSession(installation, { command: ['sleep', '600'] }),
    ]
    spawnSync('kill', ['-KILL', sandbox.tmux('display', '-p', '#{pid}').trim()])
    await expect.poll(() => sessions.some(({ record }) => isAlive(record.pids[0]!))).toBe(false)

    expect((await listSessions(installation, 'local')).sessions.map(isAsleep)).toEqual([true, true])
  })

  test('a tmux session with no record is an orphan until it is adopted', async ({
    installation,
    sandbox,
  }) => {
    await createSession(installation, {})
    sandbox.tmux('new-session', '-d', '-s', 'stray one', 'sleep 600')
    await tidySessions(installation, 'local')
    const { orphans } = await listSessions(installation, 'local')
    expect(orphans.map((pane) => pane.session)).toEqual(['stray one'])

    const adopted = await loadSession(installation, await adoptOrphan(installation, orphans[0]!))
    expect([isLive(adopted), adopted.record.name]).toEqual([true, 'stray one'])
  })

  test('a shell sleeps and wakes in the folder that its running command line changed to', async ({
    installation,
    sandbox,
  }) => {
    const session = await createSession(installation, {})
    await untilIdle(session)
    await type(session, 'mkdir other; cd other; cat\r')
    await expect.poll(async () => (await loadSession(installation, session.id)).pane?.program).toBe('cat')
    await withSession(installation, session.id, (live) =>
      putToSleep(installation, live as Locked<LiveSession>),
    )

    const [asleep] = await describeSessions([await loadSession(installation, session.id)])
    const woken = await withSession(installation, session.id, (each) => wake(installation, each))
    expect([asleep?.summary.cwd, woken.record.cwd]).toEqual(Array(2).fill(join(sandbox.home, 'other')))
  })

  test('a folder that does not exist is named', async ({ installation }) => {
    await expect(createSession(installation, { cwd: '/no/such' })).rejects.toThrow(
      'There is no folder /no/such',
    )
  })
})
