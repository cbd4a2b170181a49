import { execFileSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { appendFileSync, existsSync, readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { installStandIns, writeFiles } from '../src/main/testing/stand-in-editors'
import { startSshd } from '../src/core/testing/sshd'
import { type App, DISPLAY, expect, test } from './support/app'
import type { Terminal } from './support/terminal'

async function clickLink({ page }: App, terminal: Terminal, column: number, row: number) {
  const { x, y } = await terminal.cell(column, row)
  await page.keyboard.down('ControlOrMeta')
  await page.mouse.click(x, y)
  await page.keyboard.up('ControlOrMeta')
}

async function drop({ page }: App, terminal: Terminal, path: string) {
  const devTools = await page.context().newCDPSession(page)
  const data = { items: [], files: [path], dragOperationsMask: 1 }
  for (const type of ['dragEnter', 'dragOver', 'drop'] as const)
    await devTools.send('Input.dispatchDragEvent', { type, ...(await terminal.cell(10, 10)), data })
}

function copyImage({ sandbox }: App) {
  const options = { env: { ...sandbox.env, ...DISPLAY }, stdio: 'ignore' } as const
  const picture = resolve('assets/icon.png')
  if (process.platform === 'linux')
    execFileSync('xclip', ['-selection', 'clipboard', '-t', 'image/png', picture], options)
  else execFileSync('osascript', ['-e', `set the clipboard to (read "${picture}" as «class PNGf»)`], options)
}

test('Ctrl+click opens URLs and paths at their line, and a plain click opens nothing', async ({
  app,
  sandbox,
}) => {
  const editors = installStandIns(sandbox.home, ['code'])
  const project = join(sandbox.home, 'project')
  const wrapped = `${'長'.repeat(45)}/my file.ts`
  writeFiles(project, ['src/x.ts', wrapped, '-rf $(touch pwned).sh'])
  const output = [
    'see http://example.test/a_(b). Or 0.0.0.0:5173/app',
    `x ${wrapped}(7,2): error TS1`,
    '  File "-rf $(touch pwned).sh", line 3, in <module>',
    `\x1b]8;;file://${project}/src/x.ts#L9\x07the docs\x1b]8;;\x07 src/gone.ts:1`,
    '日本語 --> src/x.ts:12:5',
  ]
  writeFileSync(join(project, 'output'), `${output.join('\n')}\n`)
  const terminal = await app.open()
  const { page } = app
  const urls = await app.watchOpenedLinks()
  await terminal.run('cd project; clear; cat output')
  await terminal.expectText('12:5')
  await expect.poll(async () => (await terminal.session()).cwd).toBe(project)
  await app.zoomTo(0.75)

  for (const row of [0, 4, 5]) {
    const { x, y } = await terminal.cell(row === 4 ? 2 : 14, row)
    await page.mouse.move(x - 9, y)
    await page.mouse.click(x, y, { delay: 50 })
  }
  await page.keyboard.down('ControlOrMeta')
  await expect(terminal.node.locator('.link-target')).toHaveText(`${project}/src/x.ts:12:5`)
  const underline = (await terminal.node.locator('.link-underline').boundingBox())!
  expect(underline.x).toBeCloseTo((await terminal.cell(10.5, 5)).x, 0)
  await page.keyboard.up('ControlOrMeta')
  await expect(terminal.node.locator('.link-target')).toBeHidden()

  await clickLink(app, terminal, 14, 4)
  const calls: string[][] = []
  const expectOpened = async (...args: string[]) => {
    calls.push(['code', ...args])
    await expect.poll(editors.calls).toEqual(calls)
  }
  for (const [column, row, place] of [
    [22, 5, 'src/x.ts:12:5'],
    [3, 2, `${wrapped}:7:2`],
    [15, 3, '-rf $(touch pwned).sh:3'],
    [2, 4, 'src/x.ts:9'],
  ] as const) {
    await clickLink(app, terminal, column, row)
    await expectOpened('--goto', `${project}/${place}`)
  }
  await clickLink(app, terminal, 10, 0)
  await clickLink(app, terminal, 40, 0)
  await expect.poll(urls).toEqual(['http://example.test/a_(b)', 'http://localhost:5173/app'])
  await app.command('Open folder in editor')
  await expectOpened(project)

  // A program that tracks the mouse gets the click that is on no link, and not the one that is.
  await terminal.run(
    String.raw`printf '\e[?1000h\e[?1006h'; stty raw -echo; echo go$((6*7)); head -c 22 >got; stty sane`,
  )
  await terminal.expectText('go42')
  await clickLink(app, terminal, 22, 5)
  await expectOpened('--goto', `${project}/src/x.ts:12:5`)
  await clickLink(app, terminal, 59, 0)
  await expect
    .poll(() => readFileSync(join(project, 'got'), 'utf8').replaceAll('\x1b', ''))
    .toMatch(/^\[<\d+;60;1M\[<\d+;60;1m$/)
  expect([project, sandbox.home].some((folder) => existsSync(join(folder, 'pwned')))).toBe(false)
})

test('$EDITOR opens beside the terminal and leaves with the editor; a pasted image gives a path', async ({
  app,
  sandbox,
}) => {
  sandbox.writeSettings({ editor: 'terminal' })
  appendFileSync(join(sandbox.home, '.bash_profile'), `export EDITOR='vim -u NONE -i NONE -c "set ruler"'\n`)
  writeFileSync(join(sandbox.home, '-x.txt'), 'one\ntwo\nthree\n')
  const terminal = await app.open()
  await terminal.run('clear; echo -x.txt:$((1+2)):4')
  await terminal.expectText(/^-x.txt:3:4/)
  await clickLink(app, terminal, 3, 0)
  await expect(app.terminals).toHaveCount(2)
  const editor = app.terminal((await app.terminalIds()).find((id) => id !== terminal.id)!)
  await editor.expectText(/3,4\s+All/)
  await app.page.keyboard.type(':q\n')
  await expect(app.terminals).toHaveCount(1)
  await expect(terminal.node).toHaveAttribute('data-focused')

  copyImage(app)
  for (const paste of [() => app.shortcut('V'), () => app.page.keyboard.press('Shift+Insert')]) {
    await app.page.keyboard.insertText('clear; head -c 4 ')
    await paste()
    await terminal.expectText(/image\.png/)
    await app.page.keyboard.press('Enter')
    await terminal.expectText(/^.?PNG\$$/)
  }
})

test('a remote terminal’s files are uploaded first, with progress, a limit and a way to cancel', async ({
  app,
  sandbox,
}) => {
  const sshd = await startSshd(sandbox)
  const editors = installStandIns(sandbox.home, ['code'])
  await app.open()
  const { page } = app
  const remote = await app.newTerminal(async () => {
    await app.command('New remote terminal')
    await page.getByRole('dialog', { name: 'New remote terminal' }).getByRole('combobox').fill('box')
    await page.keyboard.press('Enter')
  })
  const uploaded = () => readdirSync(join(sshd.dataDir(), 'attachments'))
  const [file, bytes] = [join(sandbox.home, `it's $(touch pwned).bin`), randomBytes(500_000)]
  writeFileSync(file, bytes)
  await page.keyboard.insertText('clear; sha1sum <')
  await drop(app, remote, file)
  await remote.expectText(/b\n?i\n?n/)
  await page.keyboard.press('Enter')
  await remote.expectText(execFileSync('sha1sum', { input: bytes, encoding: 'utf8' }).trim())

  // Each chunk now waits on the host, as it would on a slow link.
  sshd.configure({ prelude: 'until [ -e go ]; do sleep 0.05; done' })
  copyImage(app)
  await app.shortcut('V')
  await expect(remote.node.getByRole('progressbar', { name: 'Uploading image.png to box' })).toBeVisible()
  await expect.poll(uploaded).toHaveLength(2)
  await remote.node.getByRole('button', { name: 'Cancel' }).click()
  await expect(remote.node.getByRole('progressbar')).toBeHidden()
  writeFileSync(join(sshd.home, 'go'), '')
  await expect.poll(uploaded).toHaveLength(1)

  truncateSync(file, 101 * 1024 * 1024)
  await drop(app, remote, file)
  await expect(page.getByRole('alert')).toContainText('is larger than 100 MiB')
  await drop(app, remote, sandbox.home)
  await expect(page.getByText('home is a folder')).toBeVisible()
  expect(await remote.text()).not.toContain('image.png')

  await remote.run('clear; echo go:$((6*7))')
  await remote.expectText(/^go:42/)
  await clickLink(app, remote, 0, 0)
  await expect
    .poll(editors.calls)
    .toEqual([['code', '--remote', 'ssh-remote+box', '--goto', `${sshd.home}/go:42`]])
  sshd.stop()
})
