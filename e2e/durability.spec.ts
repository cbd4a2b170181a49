import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import {
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { createRequire } from 'node:module'
import { join, resolve } from 'node:path'
import { isAlive } from '../src/core/testing/sandbox'
import { type App, APP_ARGUMENTS, DISPLAY, expect, test } from './support/app'

const workspacePath = (app: App) => join(app.sandbox.dataDir, 'workspaces/main.json')
const savedNodes = (app: App) => JSON.parse(readFileSync(workspacePath(app), 'utf8')).nodes

const ENDINGS: Record<string, (app: App, whileAway: () => Promise<void>) => Promise<void>> = {
  async 'closing the window'(app, whileAway) {
    const closed = app.electron.waitForEvent('close')
    await app.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]!.close())
    await app.page.getByRole('button', { name: 'Quit now' }).click({ noWaitAfter: true })
    await closed
    await whileAway()
    await app.launch()
  },
  async 'kill -9'(app, whileAway) {
    await app.kill()
    await whileAway()
    await app.launch()
  },
  async 'a reload'(app, whileAway) {
    await app.page.reload()
    await whileAway()
  },
}

for (const [ending, endAndReturn] of Object.entries(ENDINGS)) {
  test(`after ${ending}, processes run on and everything is as it was`, async ({ app, sandbox }) => {
    const editor = await app.open()
    await editor.run('seq 100; vim -u NONE -i NONE -N')
    await editor.expectText('VIM - Vi IMproved')
    await app.page.keyboard.type('iunsaved words')
    const printer = await app.newTerminal()
    await printer.run('while :; do seq 2000; echo >>ticks; sleep 0.1; done')
    await app.zoomTo(0.75)
    await editor.expectText('unsaved words')
    const picture = async () => ({
      camera: await app.camera(),
      boxes: [await editor.box(), await printer.box()],
      screen: await editor.text(),
      pid: (await editor.session()).pid,
    })
    const before = await picture()
    await expect.poll(() => JSON.parse(readFileSync(workspacePath(app), 'utf8')).camera.zoom).toBe(0.75)

    await endAndReturn(app, async () => {
      const ticks = () => statSync(join(sandbox.home, 'ticks')).size
      const earlier = ticks()
      await expect.poll(ticks).toBeGreaterThan(earlier + 8)
    })

    await expect.poll(picture).toEqual(before)
    await printer.expectText(/^\d+$/m)
    await expect(printer.node.locator('textarea')).toBeFocused()
    await editor.focus()
    await app.page.keyboard.press('Escape')
    await editor.run(':q!')
    await editor.expectText(/100\n\$$/)
    await expect(async () =>
      expect((await editor.scrollback()).slice(1, 4)).toEqual(['1', '2', '3']),
    ).toPass()
  })
}

test('after a renderer crash the page comes back with its terminals', async ({ app }) => {
  const terminal = await app.open()
  await terminal.run('echo before$((1+1)); cat')
  await terminal.expectText('before2')
  // Playwright cannot use a page again once it has crashed, so the new one is read through main.
  const inPage = (script: string) =>
    app.electron.evaluate(({ BrowserWindow }, code) => {
      const { webContents } = BrowserWindow.getAllWindows()[0]!
      return webContents.isCrashed() || webContents.isLoading() ? '' : webContents.executeJavaScript(code)
    }, script)
  const pid = await app.electron.evaluate(({ BrowserWindow }) =>
    BrowserWindow.getAllWindows()[0]!.webContents.getOSProcessId(),
  )
  const crashed = app.page.waitForEvent('crash')
  process.kill(pid, 'SIGKILL')
  await crashed

  const screen = `document.querySelector('[data-session-id=${terminal.id}] .xterm-rows')?.textContent ?? ''`
  await expect.poll(() => inPage(screen)).toContain('before2')
  await app.cli('send', terminal.id, 'after')
  await expect.poll(() => inPage(screen)).toContain('afterafter')
})

test('a second launch focuses the first, and only the first quit explains itself', async ({
  app,
  sandbox,
}) => {
  const terminal = await app.open()
  const windowState = () =>
    app.electron.evaluate(({ BrowserWindow }) =>
      BrowserWindow.getAllWindows().map((window) => ({
        minimized: window.isMinimized(),
        focused: window.isFocused(),
      })),
    )
  await app.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]!.minimize())
  await expect.poll(windowState).toMatchObject([{ minimized: true }])
  const second = spawn(createRequire(import.meta.url)('electron'), APP_ARGUMENTS, {
    cwd: sandbox.home,
    env: { ...sandbox.env, ...DISPLAY },
    stdio: 'ignore',
  })
  expect(await once(second, 'exit')).toEqual([0, null])
  await expect.poll(windowState).toEqual([{ minimized: false, focused: true }])

  mkdirSync(join(sandbox.home, 'project'))
  spawnSync(process.execPath, [resolve('bin/tundra.js'), join(sandbox.home, 'project')], {
    cwd: sandbox.home,
    env: { ...sandbox.env, ...DISPLAY },
  })
  await expect(app.page.getByRole('group', { name: 'Terminal: bash · project' })).toBeVisible()

  const { pid } = await terminal.session()
  let closed = app.electron.waitForEvent('close')
  await app.shortcut('Q')
  await expect(app.page.getByRole('alertdialog', { name: 'Your terminals keep running' })).toBeVisible()
  await closed
  expect(isAlive(pid!)).toBe(true)

  await app.launch()
  await app.page.evaluate(() => window.tundra.app.onFirstQuit(() => console.log('explained')))
  const said: string[] = []
  app.page.on('console', (message) => said.push(message.text()))
  closed = app.electron.waitForEvent('close')
  await app.electron.evaluate(({ app: electron }) => void setTimeout(() => electron.quit()))
  await closed
  expect(said).toEqual([])
})

test('a launch during the first quit calls it off', async ({ app }) => {
  const terminal = await app.open()
  const explanation = app.page.getByRole('alertdialog', { name: 'Your terminals keep running' })
  await app.shortcut('Q')
  await expect(explanation).toBeVisible()
  // A real launch could take longer than the explanation shows.
  await app.electron.evaluate(({ app: electron }) => electron.emit('second-instance', {}, []))
  await expect(explanation).toBeHidden()

  await terminal.run('sleep 9; echo still$((1+1))')
  await terminal.expectText('still2')
})

test('a damaged workspace file is kept, and so is a node that cannot be read', async ({ app }) => {
  const terminal = await app.open()
  const box = await terminal.box()
  await app.quit()
  const whole = readFileSync(workspacePath(app), 'utf8')
  writeFileSync(workspacePath(app), whole.slice(0, 90))

  await app.launch()
  await expect(app.page.getByRole('alert')).toContainText('Its last good copy is open')
  expect(await terminal.box()).toEqual(box)
  const folder = join(workspacePath(app), '..')
  const kept = readdirSync(folder).filter((name) => name.includes('.kept-'))
  expect(kept.map((name) => readFileSync(join(folder, name), 'utf8'))).toEqual([whole.slice(0, 90)])
  await app.quit()

  const strange = { kind: 'hologram', id: 'h', x: 'left' }
  const parsed = JSON.parse(whole)
  writeFileSync(workspacePath(app), JSON.stringify({ ...parsed, nodes: [...parsed.nodes, strange] }))
  for (const terminals of [2, 3]) {
    await app.launch()
    await expect(app.page.getByRole('alert')).toContainText('1 of its items could not be read')
    await app.newTerminal()
    await app.quit()
    expect(savedNodes(app)).toHaveLength(terminals + 1)
    expect(savedNodes(app)).toContainEqual(strange)
  }
})

test('with no tmux of its own, a missing or old one gets the install command and Retry', async ({
  app,
  sandbox,
}) => {
  const appDir = join(sandbox.root, 'app')
  for (const name of ['out', 'bin', 'assets', 'package.json'])
    cpSync(name, join(appDir, name), { recursive: true })
  symlinkSync(resolve('node_modules'), join(appDir, 'node_modules'))
  const bin = join(sandbox.root, 'bin')
  const realTmux = spawnSync('sh', ['-c', 'command -v tmux'], { encoding: 'utf8' }).stdout.trim()
  mkdirSync(bin)
  sandbox.env.PATH = `${bin}:${sandbox.env.PATH}`
  writeFileSync(join(sandbox.home, '.bash_profile'), `PATH='${sandbox.env.PATH}'`)
  // The real one cannot be taken off this machine, so one ahead of it on the PATH fails as a shell would.
  const pretend = (script: string) =>
    writeFileSync(join(bin, 'tmux'), `#!/bin/sh\n${script}\n`, { mode: 0o755 })
  pretend('exit 127')
  await app.start({ appDir })
  const { page } = app
  await expect(page.getByRole('alert')).toContainText('tmux was not found')
  await expect(page.getByText(/ install tmux$/)).toBeVisible()

  pretend('echo tmux 3.1c')
  await page.getByRole('button', { name: 'Retry' }).click()
  await expect(page.getByRole('alert')).toContainText('tmux 3.1c is too old')

  rmSync(join(bin, 'tmux'))
  symlinkSync(realTmux, join(bin, 'tmux'))
  await page.getByRole('button', { name: 'Retry' }).click()
  await expect(app.terminals).toHaveAttribute('data-state', 'idle')
})
