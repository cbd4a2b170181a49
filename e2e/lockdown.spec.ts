import { spawn, spawnSync } from 'node:child_process'
import { appendFileSync, readFileSync, statSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { APP_ARGUMENTS, DISPLAY, expect, test } from './support/app'

test('the page is isolated, sandboxed, cannot navigate or load anything, and is not trusted', async ({
  app,
  sandbox,
}) => {
  const terminal = await app.open()
  const { page } = app
  const preferences = await app.electron.evaluate(({ BrowserWindow }) =>
    (
      BrowserWindow.getAllWindows()[0]!.webContents as unknown as { getLastWebPreferences(): object }
    ).getLastWebPreferences(),
  )
  expect(preferences).toMatchObject({ contextIsolation: true, sandbox: true, nodeIntegration: false })
  expect(
    await page.evaluate(() => ['require', 'process', 'ipcRenderer'].filter((name) => name in window)),
  ).toEqual([])
  expect(statSync(sandbox.dataDir).mode & 0o777).toBe(0o700)

  const refused = await page.evaluate(async () => {
    const directives: string[] = []
    addEventListener('securitypolicyviolation', (event) => directives.push(event.effectiveDirective))
    document.head.append(
      Object.assign(document.createElement('script'), { textContent: 'document.title = "ran"' }),
    )
    await fetch('data:,x').catch(() => {})
    await new Promise((resolve) => setTimeout(resolve, 100))
    return directives
  })
  expect(refused).toEqual(['script-src-elem', 'connect-src'])

  const home = page.url()
  const elsewhere = `file://${sandbox.home}/.bash_profile`
  expect(await page.evaluate((url) => window.open(url), elsewhere)).toBeNull()
  await page.evaluate((url) => void (location.href = url), elsewhere)

  const failures = await page.evaluate((id) => {
    const { sessions, terminal: terminals, settings, workspaces, app: shell } = window.tundra
    const calls = [
      sessions.rename('../../etc', 'x'),
      sessions.create({ env: { A: 'b' } } as never),
      terminals.resize(id, { cols: 1e9, rows: 1 }),
      terminals.paste(id, 'x'.repeat(16 * 1024 * 1024 + 1)),
      settings.set('idleReapMinutes', -1),
      workspaces.remove('../settings'),
      shell.openLink('file:///etc/passwd'),
    ]
    return Promise.all(
      calls.map((call) =>
        call.then(
          () => 'accepted',
          (error: Error) => error.message,
        ),
      ),
    )
  }, terminal.id)
  expect(failures).toEqual(
    [
      'not a session id',
      'Unrecognized key',
      'Too big',
      'at most 16 MiB',
      '"idleReapMinutes" cannot be -1',
      'Bad argument',
      'only http',
    ].map((cause) => expect.stringContaining(cause)),
  )
  expect(
    await app.electron.evaluate(({ BrowserWindow }) =>
      BrowserWindow.getAllWindows().map(({ webContents }) => webContents.getURL()),
    ),
  ).toEqual([home])
})

// Not through Playwright, which opens debugging ports of its own.
test('the app listens on no port', async ({ app, sandbox }) => {
  spawn(createRequire(import.meta.url)('electron'), APP_ARGUMENTS, {
    cwd: sandbox.home,
    env: { ...sandbox.env, ...DISPLAY },
    stdio: 'ignore',
  })
  await expect.poll(() => app.cli('ls')).toMatchObject([{ state: 'idle' }])

  const ours = sandbox.processes()
  const sockets = spawnSync('ss', ['-Hltunp'], { encoding: 'utf8' })
  expect([sockets.status, ours.length > 3]).toEqual([0, true])
  expect(
    sockets.stdout.split('\n').filter((line) => ours.some((pid) => line.includes(`pid=${pid},`))),
  ).toEqual([])
})

test("neither tmux nor a daemon from the user's profile holds a channel to a helper of Chromium's", async ({
  app,
  sandbox,
}) => {
  test.skip(process.platform !== 'linux', 'It reads /proc')
  appendFileSync(
    join(sandbox.home, '.bash_profile'),
    '[ -e ~/daemon ] || { sleep 600 </dev/null >/dev/null 2>&1 & echo $! >~/daemon; }\n',
  )
  // Without TERM, as from a launcher, the app runs a login shell.
  const { TERM: _, ...env } = sandbox.env
  await app.open({ env })
  const held = (pid: string | number) =>
    spawnSync('find', [`/proc/${pid}/fd`, '-type', 'l', '-printf', '%l\n'], {
      encoding: 'utf8',
    }).stdout.split('\n')
  const chromium = held(app.electron.process().pid!).filter((target) => /^socket:|\.pak$/.test(target))
  expect(chromium).not.toEqual([])
  for (const pid of sandbox.tmux('list-clients', '-F', '#{pid} #{client_pid}').trim().split(' ')) {
    expect(held(pid)).toContainEqual(expect.stringMatching(/^socket:/))
    expect(held(pid).filter((target) => chromium.includes(target))).toEqual([])
  }
  const daemon = held(readFileSync(join(sandbox.home, 'daemon'), 'utf8').trim())
  expect(daemon).toContain('/dev/null')
  // Chromium opens these before it starts a helper.
  expect(daemon.filter((target) => target.endsWith('.pak'))).toEqual([])
})
