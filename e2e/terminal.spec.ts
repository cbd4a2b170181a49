import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { getPriority } from 'node:os'
import { join } from 'node:path'
import { type App, expect, test } from './support/app'

const numbers = (count: number) => Array.from({ length: count }, (_, at) => String(at + 1))
const inHome = (app: App, name: string) => join(app.sandbox.home, name)
const contentsOf = (app: App, name: string) =>
  existsSync(inHome(app, name)) ? readFileSync(inHome(app, name), 'utf8') : null

/** Starts a program that puts the terminal in raw mode and saves the next bytes that it gets. */
async function recordBytes(app: App, count: number, setUp = ':') {
  const terminal = app.terminal((await app.terminalIds())[0]!)
  await terminal.run(
    `clear; rm -f got; stty raw -echo; ${setUp}; echo "READY"$((1+1)); head -c ${count} >part; stty sane; mv part got`,
  )
  await terminal.expectText('READY2')
  return async () => {
    await expect.poll(() => contentsOf(app, 'got') !== null).toBe(true)
    return contentsOf(app, 'got')
  }
}

test('is a login shell with true colour, CJK, emoji, IME and every editing key', async ({ app }) => {
  appendFileSync(inHome(app, '.bash_profile'), 'FROM_PROFILE=yes\n')
  const terminal = await app.open()
  const { page } = app
  await terminal.run(String.raw`test $FROM_PROFILE && printf '\e[38;2;12;200;77mtrue\e[0m 日本語 🙂|\n'`)
  await terminal.expectText(/^true 日本語 🙂\|$/m)
  await expect(terminal.node.getByText('true', { exact: true })).toHaveCSS('color', 'rgb(12, 200, 77)')

  const keys = await recordBytes(app, 11)
  for (const key of ['Backspace', 'Space', 'Delete', 'Shift+Enter', 'Control+t', 'Control+w', 'Escape'])
    await page.keyboard.press(key)
  expect(await keys()).toBe('\x7f \x1b[3~\x1b\r\x14\x17\x1b')

  const composed = await recordBytes(app, 7)
  const devTools = await page.context().newCDPSession(page)
  await devTools.send('Input.imeSetComposition', { text: 'にほん', selectionStart: 3, selectionEnd: 3 })
  await expect(terminal.node.locator('.composition-view')).toHaveText('にほん')
  await devTools.send('Input.dispatchKeyEvent', {
    type: 'rawKeyDown',
    key: 'Enter',
    windowsVirtualKeyCode: 229,
    modifiers: 8,
  })
  await devTools.send('Input.insertText', { text: '日本' })
  await expect(terminal.node.locator('.composition-view')).toBeHidden()
  await page.keyboard.type('.', { delay: 50 })
  expect(await composed()).toBe('日本.')

  // A question about the terminal gets one answer, from tmux.
  const answers = await recordBytes(app, 5, String.raw`printf '\e[5n'`)
  await page.keyboard.type('x')
  expect(await answers()).toBe('\x1b[0nx')
})

for (const zoom of [0.5, 2]) {
  test(`at ${zoom * 100}% the pointer hits the cell under it`, async ({ app }) => {
    const terminal = await app.open()
    const { page } = app
    const opened = await app.watchOpenedLinks()
    await terminal.run(
      String.raw`printf '\e[2J\e[22;50Hhttp://localhost:1/here\e[23;60Hleft middle corner\e[1;1H'`,
    )
    await terminal.expectText('middle corner')
    await app.zoomTo(zoom)
    const corner = await terminal.cell(79, 23)
    await app.pan(corner.x - 1100, corner.y - 650)

    const click = async (column: number, row: number, clickCount = 1) => {
      const { x, y } = await terminal.cell(column, row)
      await page.mouse.move(x - 1, y)
      await page.mouse.click(x, y, { clickCount, delay: 30 })
    }
    const copied = async (expected: string) => {
      await app.shortcut('C')
      await expect.poll(() => app.clipboard()).toBe(expected)
    }
    await click(74, 22, 2)
    await copied('corner')

    const [from, to] = [await terminal.cell(58.6, 22), await terminal.cell(69.4, 22)]
    await app.drag(from, { x: to.x - from.x, y: 0 })
    await copied('left middle')

    await page.keyboard.down('ControlOrMeta')
    await click(60, 21)
    await page.keyboard.up('ControlOrMeta')
    await expect.poll(opened).toEqual(['http://localhost:1/here'])

    writeFileSync(inHome(app, 'grid'), `${'x'.repeat(78)}\n`.repeat(23))
    await terminal.run('vim -u NONE -i NONE -c "set nocp mouse=a ttymouse=sgr ruler" grid')
    await terminal.expectText(/1,1\s+All/)
    await click(70, 20)
    await terminal.expectText(/21,71\s+All/)
  })
}

test('5,000 lines survive a resize and a restart, each once and in order', async ({ app }) => {
  const terminal = await app.open()
  await terminal.run('seq 5000')
  await terminal.expectText(/5000\n\$$/)
  const { x, y, width, height } = await terminal.box()
  await app.drag({ x: x + width, y: y + height }, { x: -200, y: 280 })
  await expect.poll(async () => (await terminal.rows()).length).toBeGreaterThan(35)
  await app.quit()

  await app.launch()
  await terminal.expectText(/5000\n\$$/)
  await terminal.node.hover()
  await expect(async () => {
    await app.page.mouse.wheel(0, -400)
    expect(await terminal.text()).not.toContain('5000')
  }).toPass()
  await app.page.keyboard.type(' ')
  await terminal.expectText(/5000\n\$$/)
  expect(await terminal.scrollback()).toEqual(['$ seq 5000', ...numbers(5000), '$'])

  await app.shortcut('F')
  await app.page.getByRole('textbox', { name: 'Find' }).fill('1234')
  await expect(app.page.getByRole('search')).toContainText('1 of 1')
  await terminal.expectText(/^1234$/m)
  await app.page.keyboard.press('Escape')
  await terminal.run('echo back$((1+1))')
  await terminal.expectText('back2')
})

test('pasting is exact, bracketed after a release, and quotes a dropped file', async ({ app, sandbox }) => {
  sandbox.writeSettings({ offscreenTerminalMinutes: 0.001 })
  const terminal = await app.open()
  const big = numbers(200_000)
    .join('é$"\\~\t\n')
    .slice(0, 1024 * 1024)
  const pasted = await recordBytes(app, Buffer.byteLength(big))
  await app.setClipboard(big)
  await app.shortcut('V')
  expect((await pasted()) === big).toBe(true)

  await app.pan(3000, 0)
  await expect.poll(() => app.ledger()).toContainEqual(expect.objectContaining({ action: 'release' }))
  await app.pan(-3000, 0)
  await terminal.focus()
  await app.setClipboard('touch one\r\ntouch two\ntouch three\n')
  await app.shortcut('V')
  await terminal.expectText(/touch one\ntouch two\ntouch three$/)
  expect(existsSync(inHome(app, 'one'))).toBe(false)
  await app.page.keyboard.press('Enter')
  await expect.poll(() => existsSync(inHome(app, 'three'))).toBe(true)

  const dropped = inHome(app, `it's $(touch pwned); a file`)
  writeFileSync(dropped, 'dropped contents')
  await app.page.keyboard.type('cat ')
  const devTools = await app.page.context().newCDPSession(app.page)
  const drag = {
    ...(await terminal.cell(5, 5)),
    data: { items: [], files: [dropped], dragOperationsMask: 1 },
  }
  for (const type of ['dragEnter', 'dragOver', 'drop'] as const)
    await devTools.send('Input.dispatchDragEvent', { type, ...drag })
  await terminal.expectText('a file')
  await app.page.keyboard.press('Enter')
  await terminal.expectText('dropped contents')
  expect(existsSync(inHome(app, 'pwned'))).toBe(false)
})

test('a program sees its final size from the start, and one resize for a long drag', async ({
  app,
  sandbox,
}) => {
  const watcher =
    'import os,signal,time\nlog=lambda *_: print(*os.get_terminal_size(),file=open("sizes","a"))\nsignal.signal(28,log)\nlog()\nwhile 1: time.sleep(9)'
  writeFileSync(inHome(app, 'watcher'), `#!/usr/bin/env python3\n${watcher}`, { mode: 0o755 })
  sandbox.writeSettings({ shell: inHome(app, 'watcher') })
  await app.launch()
  await expect.poll(() => contentsOf(app, 'sizes')).toBe('80 24\n')
  const terminal = app.terminal((await app.terminalIds())[0]!)
  await app.zoomTo(0.75)
  await app.zoomTo(1)

  const { x, y, width, height } = await terminal.box()
  await app.page.mouse.move(x + width, y + height)
  await app.page.mouse.down()
  for (let step = 1; step <= 10; step++) {
    await app.page.mouse.move(x + width + step * 16, y + height + step * 9)
    await app.page.waitForTimeout(200)
  }
  expect(contentsOf(app, 'sizes')).toBe('80 24\n')
  await app.page.mouse.up()
  await expect.poll(async () => (await terminal.rows()).length).toBe(29)
  await app.zoomTo(1.25)
  expect(contentsOf(app, 'sizes')).toBe('80 24\n100 29\n')
})

test('started by a launcher, with no LANG and a bare PATH, everything works', async ({ app, sandbox }) => {
  const { HOME, TUNDRA_HOME, TMUX_TMPDIR } = sandbox.env
  mkdirSync(inHome(app, 'dossier é日'))
  const terminal = await app.open({
    env: { HOME, TUNDRA_HOME, TMUX_TMPDIR, SHELL: '/bin/bash', PATH: '/nonexistent' },
  })
  await terminal.run('cd dossier*; printf é日 | wc -m; tundra ls | grep -c "$TUNDRA_SESSION"')
  await terminal.expectText(/^2\n1$/m)
  await expect(app.page.getByRole('group', { name: 'Terminal: bash · dossier é日' })).toBeVisible()
})

test("programs run at normal priority, whatever the app's own", async ({ app }) => {
  const terminal = await app.open()
  await terminal.run('echo nice=$(($(ps -o nice= -p $$)))')
  await terminal.expectText(new RegExp(`^nice=${Math.max(0, getPriority())}$`, 'm'))
})

test("less, htop and the user's own tmux work, and kill-server stays theirs", async ({ app }) => {
  const terminal = await app.open()
  const { keyboard } = app.page
  await terminal.run('seq 300 | less')
  await terminal.expectText(/^1\n2\n[^]*\n:$/)
  await keyboard.type('G')
  await terminal.expectText(/300\n\(END\)/)
  await keyboard.type('q')
  await terminal.expectText(/less\n\$$/)

  await terminal.run('htop')
  await terminal.expectText(/F10Quit/)
  await expect(terminal.node).toHaveAccessibleName('Terminal: htop · ~')
  const quit = await terminal.cell(77, 23)
  await app.page.mouse.click(quit.x, quit.y)
  await terminal.expectText(/htop\n\$$/)

  await terminal.run('tmux')
  await terminal.expectText(/\[0\] 0:/)
  await terminal.run('tmux kill-server')
  await terminal.expectText(/\[server exited\]\n\$$/)
  await terminal.run('echo alive$((1+1))')
  await terminal.expectText('alive2')
})

test('hostile text stays text, and output can neither read the clipboard nor open files', async ({ app }) => {
  const terminal = await app.open()
  const opened = await app.watchOpenedLinks()
  const hostile = '<img src=x onerror=alert(1)> $(touch pwned) #{pid} #(touch pwned);'
  mkdirSync(inHome(app, `${hostile}\nx`))
  await terminal.run('cd \\<*')
  await expect(terminal.node.locator('.terminal-name')).toHaveText(`bash · ${hostile}\nx`)
  const twin = await app.newTerminal(() => app.shortcut('D'))
  expect((await twin.session()).cwd).toBe(inHome(app, `${hostile}\nx`))
  await app.shortcut('R')
  await twin.run(hostile)
  await expect(twin.node).toHaveAccessibleName(`Terminal: ${hostile}`)
  await expect(app.page.locator('img')).toHaveCount(0)

  await terminal.focus()
  await terminal.run('cd')
  await app.setClipboard('secret')
  const replies = await recordBytes(app, 1, String.raw`printf '\e]52;c;?\a'`)
  await app.page.keyboard.type('x')
  expect(await replies()).toBe('x')
  await terminal.run(String.raw`printf '\e]52;c;Y29waWVk\a'`)
  await expect.poll(() => app.clipboard()).toBe('copied')

  const links = ['file:///nowhere/run.sh', 'javascript:alert(1)', 'mailto:a@example.com']
  await terminal.run(
    String.raw`clear; printf '\e]8;;%s\aclick me\e]8;;\a\n' ${links.map((link) => `'${link}'`).join(' ')}`,
  )
  await terminal.expectText(/^(click me\n){3}\$$/)
  await app.page.keyboard.down('ControlOrMeta')
  for (const row of [0, 1, 2]) {
    const { x, y } = await terminal.cell(2, row)
    await app.page.mouse.move(x, y)
    await app.page.mouse.click(x, y, { delay: 50 })
  }
  await expect.poll(opened).toEqual(['mailto:a@example.com'])
  for (const refusal of ['only http, https, mailto and file links open', 'is not on this terminal’s machine'])
    await expect(app.page.getByRole('alert').filter({ hasText: refusal })).toBeVisible()
  expect(existsSync(inHome(app, 'pwned'))).toBe(false)
})

test('inserted text arrives in a terminal that a shortcut had left', async ({ app }) => {
  const first = await app.open()
  await app.page.keyboard.down('Shift')
  await app.newTerminal()
  await app.page.keyboard.up('Shift')
  await first.node.locator('textarea').focus()
  await first.run('echo 日本$((6*7))')
  await first.expectText('日本42')
})
