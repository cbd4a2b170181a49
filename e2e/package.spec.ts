import { spawn } from 'node:child_process'
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { chromium } from '@playwright/test'
import { hasOwnTmux } from '../scripts/setup/tmux.mjs'
import { isAlive, type Sandbox } from '../src/core/testing/sandbox'
import { watchersOf } from '../src/core/testing/watcher'
import { type App, expect, test } from './support/app'
import {
  buildArchive,
  type Env,
  expectBundledTmux,
  expectCliAndMcp,
  launcherEnvironment,
  processesUsing,
  run,
  unpack,
} from './support/installed'

test.skip(process.platform !== 'linux', 'The tar.gz and its desktop entry are for Linux')
// `npm test` warns of this, and fails in CI.
test.skip(!hasOwnTmux(), 'A package cannot be built, because set-up could not fetch its tmux')

let output: string
let archive: string

test.beforeAll(async () => {
  test.setTimeout(300_000)
  output = mkdtempSync(join(tmpdir(), 'tundra-package-'))
  archive = await buildArchive(output)
})
test.afterAll(() => rmSync(output, { recursive: true, force: true }))

const entryOf = ({ home }: Sandbox) => join(home, '.local/share/applications/tundra.desktop')
const commandOf = ({ home }: Sandbox) => join(home, '.local/bin/tundra')

/** Starts the desktop entry as a launcher does, with one more argument so that Playwright can attach. */
async function launchEntry(app: App, env: Env) {
  const { sandbox } = app
  const entry = join(sandbox.root, 'debug.desktop')
  const portFile = join(sandbox.dataDir, 'electron/DevToolsActivePort')
  rmSync(portFile, { force: true })
  writeFileSync(
    entry,
    readFileSync(entryOf(sandbox), 'utf8').replace(/^Exec=.*/m, '$& --remote-debugging-port=0'),
  )
  spawn('gio', ['launch', entry], { env, cwd: '/', stdio: 'ignore' })

  await expect(async () => {
    const port = parseInt(readFileSync(portFile, 'utf8'))
    const [context] = (await chromium.connectOverCDP(`http://127.0.0.1:${port}`)).contexts()
    app.page = context!.pages()[0] ?? (await context!.waitForEvent('page'))
  }).toPass({ timeout: 45_000 })
  await expect(app.terminals).toHaveCount(1)
  const terminal = app.terminal((await app.terminalIds())[0]!)
  await terminal.expectText('$')
  await terminal.focus()
  return terminal
}

test('the package holds no test, source map or dependency but node-pty', async () => {
  const files = (await run(['tar', '-tzf', archive])).split('\n')
  expect(
    files.filter((path) => /\.(map|ts|tsx|asar|pdb)$|\.(test|spec)\.|\/(src|e2e|bench)\//.test(path)),
  ).toEqual([])
  const dependencies = files.flatMap((path) => /node_modules\/([^/]+)/.exec(path)?.[1] ?? [])
  expect([...new Set(dependencies)]).toEqual(['node-pty'])
})

test('the package holds the licences of all that it bundles', () => {
  const tmux = `resources/app/vendor/tmux/linux-${process.arch}/licenses`
  const notices = {
    'LICENSE.electron.txt': 'Electron contributors',
    'LICENSES.chromium.html': 'Chromium',
    'resources/app/LICENSE': 'Tundra contributors',
    'resources/app/node_modules/node-pty/LICENSE': 'Microsoft',
    'resources/app/out/cli/LICENSES.md': '## commander',
    'resources/app/out/main/LICENSES.md': '## zod',
    'resources/app/out/renderer/LICENSES.md': '## react',
    'resources/app/out/renderer/LICENSE-Inter.txt': 'SIL Open Font License',
    'resources/app/out/renderer/LICENSE-JetBrains-Mono.txt': 'SIL Open Font License',
    'resources/app/out/renderer/LICENSE-Nerd-Font-symbols.txt': 'Ryan L McIntyre',
    'resources/app/out/renderer/LICENSE-colour-schemes.txt': 'Ethan Schoonover',
    'resources/app/out/renderer/LICENSE-xterm.txt': 'The xterm.js authors',
    [`${tmux}/tmux/COPYING`]: 'Permission to use',
    [`${tmux}/libevent/LICENSE`]: 'Niels Provos',
    [`${tmux}/ncurses/COPYING`]: 'Thomas E. Dickey',
  }
  for (const [path, text] of Object.entries(notices))
    expect(readFileSync(join(output, 'linux-unpacked', path), 'utf8').includes(text), path).toBe(true)
})

test('the tar.gz runs from a launcher without Node or tmux, and its sessions outlive its folder', async ({
  app,
  sandbox,
}) => {
  test.setTimeout(180_000)
  const env = launcherEnvironment(sandbox)
  const [first, second] = [join(sandbox.root, 'my apps'), join(sandbox.root, `50% "of" $it's`)]
  const tundra = [commandOf(sandbox)]
  await unpack(archive, first)
  await run([join(first, 'install.sh')], env)
  expect(await run(['desktop-file-validate', entryOf(sandbox)])).toBe('')

  let terminal = await launchEntry(app, env)
  await terminal.run('command -v node || echo "größe $((6 * 7))"')
  await terminal.expectText('größe 42')
  expectBundledTmux(sandbox)
  const { id, pid } = await terminal.session()

  await test.step('a quit leaves only the watcher, which goes on when its folder has moved', async () => {
    await app.shortcut('Q')
    await app.page.getByRole('button', { name: 'Quit now' }).click({ noWaitAfter: true })
    await expect.poll(() => run([...tundra, 'doctor'], env)).toContain('the watcher (pid')
    await expect.poll(() => processesUsing(first).map(Number)).toEqual(watchersOf(sandbox))
    renameSync(first, second)
    const controlClient = () => Number(sandbox.tmux('list-clients', '-F', '#{client_pid}'))
    await expect.poll(controlClient).toBeGreaterThan(0)
    const killed = controlClient()
    process.kill(killed, 'SIGKILL')
    await expect.poll(() => [0, killed].includes(controlClient())).toBe(false)
  })

  await test.step('with the app gone, the session goes on and its output is logged', async () => {
    sandbox.tmux('send-keys', '-t', id, 'echo "alone $((7 * 8))"', 'Enter')
    await run([join(second, 'install.sh')], env)
    await expect.poll(() => run([...tundra, 'read', id], env)).toContain('alone 56')
  })

  await test.step("from its new folder, the app has the same shell, and that shell's tundra works", async () => {
    terminal = await launchEntry(app, env)
    expect(await terminal.session()).toMatchObject({ id, pid })
    await expect.poll(() => watchersOf(sandbox)).toEqual([])
    await terminal.run('tundra ls')
    await terminal.expectText(id)
  })

  await test.step('the memory pill ends the session', async () => {
    const panel = await app.openMemoryPanel()
    await panel.getByRole('button', { name: 'End session' }).click()
    await app.page.getByRole('alertdialog').getByRole('button', { name: 'End session' }).click()
    await expect.poll(() => isAlive(pid!)).toBe(false)
  })

  await expectCliAndMcp(tundra, env)
  await run([join(second, 'install.sh'), '--remove'], env)
  expect(existsSync(entryOf(sandbox))).toBe(false)
  expect(readdirSync(join(sandbox.home, '.local/bin'))).toEqual([])
})

test("install.sh leaves another program's tundra alone", async ({ sandbox }) => {
  const script = join(output, 'linux-unpacked/install.sh')
  mkdirSync(join(sandbox.home, '.local/bin'), { recursive: true })
  writeFileSync(commandOf(sandbox), 'mine')

  await expect(run([script], sandbox.env)).rejects.toThrow('is another program')
  await run([script, '--remove'], sandbox.env)
  expect(readFileSync(commandOf(sandbox), 'utf8')).toBe('mine')
})

test("from an AppImage, a terminal's tundra is the image and not its mount", async ({ sandbox }) => {
  const mount = join(output, 'linux-unpacked')
  const commandAfterRun = async (variables: Env) => {
    await run([join(mount, 'tundra'), 'run', '--', 'true'], { ...sandbox.env, ...variables })
    return readFileSync(join(sandbox.dataDir, 'bin/tundra'), 'utf8')
  }
  const own = await commandAfterRun({ APPIMAGE: '/apps/Tundra.AppImage', APPDIR: mount })
  expect(own).toBe('#!/bin/sh\nexec /apps/Tundra.AppImage "$@"\n')
  expect(
    await commandAfterRun({ APPIMAGE: '/apps/Editor.AppImage', APPDIR: '/tmp/.mount_editor' }),
  ).toContain(mount)
})
