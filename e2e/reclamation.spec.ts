import { spawn, spawnSync } from 'node:child_process'
import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { isAlive } from '../src/core/testing/sandbox'
import { type App, expect, test } from './support/app'

const SECOND = 1 / 60
const SWEEPS = { timeout: 30_000 }

const actionsOn = async (app: App, id: string) =>
  (await app.ledger())
    .filter(({ session }) => session === id)
    .map(({ action }) => action)
    .reverse()
const streamed = (app: App) =>
  app.sandbox.tmux('list-windows', '-t', '=hub', '-F', '#{?window_linked,#W,}').split('\n').filter(Boolean)

test('a terminal is parked, detached, released and put to sleep, and wakes where it was', async ({
  app,
  sandbox,
}) => {
  const terminal = await app.open()
  await terminal.run('mkdir -p project/sub; cd project/sub; seq 60')
  await terminal.expectText(/60\n\$$/)
  const { pid } = await terminal.session()
  const leave = () => app.pan(4000, 0)
  const comeBack = () => app.pan(-4000, 0)
  const isSameXterm = () =>
    terminal.node
      .locator('.xterm')
      .evaluate((xterm) => 'seen' in xterm || !Object.assign(xterm, { seen: true }))
  await isSameXterm()

  // Parked: nothing is drawn, and the same xterm comes back, up to date.
  await leave()
  await expect(app.page.locator('.xterm')).toHaveCount(0)
  expect(streamed(app)).toEqual([terminal.id])
  await app.cli('send', terminal.id, 'echo parked$((1+1))')
  await comeBack()
  await terminal.expectText('parked2')
  expect(await isSameXterm()).toBe(true)

  sandbox.writeSettings({ terminalParkMinutes: SECOND })
  await leave()
  await expect.poll(() => streamed(app), SWEEPS).toEqual([])
  await app.cli('send', terminal.id, 'echo detached$((1+1))')
  await comeBack()
  await terminal.expectText('detached2')
  expect(await isSameXterm()).toBe(true)

  sandbox.writeSettings({ terminalParkMinutes: null, offscreenTerminalMinutes: SECOND })
  await leave()
  await expect.poll(() => actionsOn(app, terminal.id), SWEEPS).toEqual(['detach', 'release'])
  await app.command('bash sub')
  await app.page.keyboard.type('echo released$((1+1))\n')
  await terminal.expectText(/detached2\n\$ echo released.*\nreleased2/)
  expect(await isSameXterm()).toBe(false)

  sandbox.writeSettings({ idleReapMinutes: SECOND })
  await leave()
  await terminal.expectState('asleep', SWEEPS.timeout)
  expect([isAlive(pid!), sandbox.tmux('list-sessions', '-F', '#S')]).toEqual([false, 'hub\n'])
  expect((await app.ledger())[0]).toMatchObject({
    action: 'sleep',
    reason: expect.stringMatching(/^idle for/),
    freedBytes: expect.any(Number),
  })
  expect((await app.ledger())[0]!.freedBytes).toBeGreaterThan(100_000)

  // Looking, scrolling and copying wake nothing.
  await app.shortcut('Digit1')
  await terminal.expectText('released2')
  await app.settled()
  const word = await terminal.cell(3, (await terminal.rows()).indexOf('released2'))
  await app.page.mouse.dblclick(word.x, word.y)
  await app.shortcut('C')
  await expect.poll(() => app.clipboard()).toBe('released2')
  expect((await terminal.scrollback()).slice(1, 3)).toEqual(['1', '2'])
  await expect(terminal.node.locator('.wake-bar')).toHaveText('Type to wakeWake')
  await app.zoomTo(0.25)
  await app.zoomTo(1)
  await terminal.expectState('asleep')

  rmSync(join(sandbox.home, 'project/sub'), { recursive: true })
  await app.page.keyboard.type('echo "in $PWD"; history | head -1\n')
  await terminal.expectText(/released2\n[^]*no longer exists[^]*\nin \S+\/project\n +1 +mkdir -p project/)
  await expect(async () =>
    expect((await terminal.scrollback()).filter((line) => line === '30')).toHaveLength(1),
  ).toPass()
})

test('no timer ends live work, yet an idle shell with a fancy prompt sleeps', async ({ app, sandbox }) => {
  mkdirSync(join(sandbox.home, 'venv/bin'), { recursive: true })
  writeFileSync(
    join(sandbox.home, 'venv/bin/activate'),
    'export VIRTUAL_ENV=$PWD/venv PATH=$PWD/venv/bin:$PATH\n',
  )
  const lines = {
    server: 'python3 -m http.server 0 --bind 127.0.0.1 >/dev/null\r',
    sleeper: 'sleep 9999\r',
    background: 'sleep 9999 &\r',
    stopped: `sh -c 'kill -STOP $$'\r`,
    editor: 'vim -u NONE -i NONE -N -c "normal iunsaved"\r',
    ssh: 'ssh -F /dev/null -o "ProxyCommand=sleep 9999" nowhere\r',
    repl: 'python3\r',
    draft: 'echo half typed',
    venv: '. venv/bin/activate\r',
    pinned: '',
    attached: '',
    prompt: 'PS1="set by hand $ "\r',
    fancy: 'ls\r',
  }
  const visible = await app.open()
  const fancy = String.raw`PS1='\[\e[34m\]┌ \w \t $(echo main)\[\e[0m\]\n\[\e[35m\]└❯\[\e[0m\] '`
  appendFileSync(join(sandbox.home, '.bash_profile'), `${fancy}\n`)
  await app.page.evaluate(async (typed) => {
    for (const [name, line] of Object.entries(typed)) {
      const { id } = await window.tundra.sessions.create({ name, placed: true })
      const isIdle = async () =>
        (await window.tundra.sessions.list()).some((session) => session.id === id && session.state === 'idle')
      while (!(await isIdle())) await new Promise((resolve) => setTimeout(resolve, 20))
      if (line) await window.tundra.sessions.send(id, line)
    }
  }, lines)
  await app.cli('pin', 'pinned')
  spawn('script', ['-qc', `"${process.execPath}" bin/tundra.js attach attached`, '/dev/null'], {
    env: { ...sandbox.env, TERM: 'xterm' },
  })
  await expect.poll(() => sandbox.tmux('list-clients').trim().split('\n')).toHaveLength(2)

  sandbox.writeSettings({ idleReapMinutes: SECOND })
  const asleep = async () =>
    (await app.page.evaluate(() => window.tundra.sessions.list()))
      .filter(({ state }) => state === 'asleep' || state === 'exited')
      .map(({ name }) => name)
  await expect.poll(asleep, SWEEPS).toEqual(['fancy'])
  // A shell that goes idle later than all the rest shows that they have had a whole sweep more.
  await app.page.evaluate(() => window.tundra.sessions.create({ name: 'last', placed: true }))
  await expect.poll(asleep, SWEEPS).toContain('last')
  expect((await asleep()).filter((name) => name in lines)).toEqual(['fancy'])
  await visible.expectState('idle')

  // Only on request do silent programs go too. Editors, drafts and the rest still stay.
  sandbox.writeSettings({ idleReapMinutes: SECOND, idleReapRunningPrograms: true })
  const programs = ['server', 'sleeper', 'background', 'stopped', 'ssh', 'repl', 'fancy']
  await expect.poll(async () => (await asleep()).filter((name) => name in lines), SWEEPS).toEqual(programs)
})

test('a hidden window and another workspace count as off screen', async ({ app, sandbox }) => {
  const elsewhere = await app.open()
  await app.command('New workspace')
  await app.page.getByRole('textbox', { name: 'Name' }).fill('Second')
  await app.page.keyboard.press('Enter')
  await expect(app.terminals).toHaveCount(0)
  const here = await app.newTerminal()
  sandbox.writeSettings({ idleReapMinutes: SECOND })
  await expect.poll(async () => (await elsewhere.session()).state, SWEEPS).toBe('asleep')
  await here.expectState('idle')

  await app.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]!.hide())
  await expect.poll(async () => (await here.session()).state, SWEEPS).toBe('asleep')
  await app.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]!.show())
  await here.expectText('$')
  await app.page.keyboard.type('echo back$((1+1))\n')
  await here.expectText('back2')
})

test('after a dead tmux server or a reboot, terminals are asleep with their last output', async ({
  app,
  sandbox,
}) => {
  const killServer = () => spawnSync('kill', ['-KILL', sandbox.tmux('display', '-p', '#{pid}').trim()])
  const terminal = await app.open()
  await terminal.run('mkdir work; cd work; echo first$((1+1))')
  await terminal.expectText(/first2\n\$$/)
  killServer()
  await terminal.expectState('asleep')
  await terminal.expectText('first2')

  await terminal.run('echo second$((1+1)) >>runs; cat runs; sleep 600')
  await terminal.expectText(/first2[^]*second2/)
  await app.quit()
  killServer()
  await app.launch()
  await terminal.expectState('asleep')
  await terminal.expectText(/first2[^]*second2/)
  await expect(terminal.node).toHaveAccessibleName('Terminal: sleep · work')

  // What was running is offered, and runs only when asked.
  await expect(terminal.node.locator('code')).toContainText('sleep 600')
  const runs = () => readFileSync(join(sandbox.home, 'work/runs'), 'utf8')
  expect(runs()).toBe('second2\n')
  await terminal.node.getByRole('button', { name: 'Start again' }).click()
  await expect.poll(runs).toBe('second2\nsecond2\n')
})

test('"Sleep idle terminals and quit" leaves only live work running', async ({ app }) => {
  const idle = await app.open()
  const busy = await app.newTerminal()
  await busy.run('sleep 600')
  await busy.expectState('running')
  const closed = app.electron.waitForEvent('close')
  await app.electron.evaluate(({ Menu }) =>
    Menu.getApplicationMenu()!.getMenuItemById('sleepAndQuit')!.click(),
  )
  await closed
  expect(await app.cli('ls')).toMatchObject([
    { id: idle.id, state: 'asleep', pid: null },
    { id: busy.id, state: 'running' },
  ])
})
