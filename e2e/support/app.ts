import { type ChildProcess, execFile } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { _electron, type ElectronApplication, expect, type Page, test as base } from '@playwright/test'
import { withVirtualDisplay } from '../../scripts/setup/virtual-display.mjs'
import { createSandbox, type Sandbox } from '../../src/core/testing/sandbox'
import { endWatchers } from '../../src/core/testing/watcher'
import type { Bridge } from '../../src/shared/bridge'
import { Terminal } from './terminal'

declare global {
  interface Window {
    tundra: Bridge
  }
}

const MOD = process.platform === 'darwin' ? 'Meta' : 'Control+Shift'
export const APP_ARGUMENTS = [resolve('.'), ...(process.getuid?.() === 0 ? ['--no-sandbox'] : [])]
export const DISPLAY = { DISPLAY: process.env.DISPLAY ?? '', XAUTHORITY: process.env.XAUTHORITY ?? '' }

/** The real app on a sandbox's data dir, across any number of launches. */
export class App {
  electron!: ElectronApplication
  page!: Page
  private process: ChildProcess | undefined
  readonly pageErrors: string[] = []

  constructor(readonly sandbox: Sandbox) {}

  /** Does not wait for the canvas. */
  async start({
    env = { ...this.sandbox.env, TERM: 'xterm' } as Record<string, string>,
    executablePath = undefined as string | undefined,
    appDir = APP_ARGUMENTS[0]!,
  } = {}) {
    this.electron = await _electron.launch({
      args: APP_ARGUMENTS.with(0, appDir),
      env: { ...env, ...DISPLAY },
      cwd: this.sandbox.home,
      executablePath,
      colorScheme: null,
    })
    this.process = this.electron.process()
    this.page = await this.electron.firstWindow()
    this.page.on('pageerror', (error) => this.pageErrors.push(error.stack ?? error.message))
  }

  async launch(options?: Parameters<App['start']>[0]) {
    await this.start(options)
    await expect(this.page.getByRole('button', { name: 'New terminal' })).toBeVisible()
  }

  /** A first launch, which opens on one terminal. */
  async open(options?: Parameters<App['start']>[0]) {
    await this.launch(options)
    return this.nextTerminal([])
  }

  /** Unless `keepsWatcher` is set, nothing looks after the sessions afterwards. */
  async quit({ keepsWatcher = false } = {}) {
    // Playwright's `close` also waits for every helper process that shares the app's output.
    const exited = once(this.electron.process(), 'exit')
    await this.page.evaluate(() => window.tundra.app.quit({ sleepIdle: false }))
    // The second quit cuts the first one's explanation short.
    await this.electron.evaluate(({ app }) => void setTimeout(() => app.quit(), 50)).catch(() => {})
    await exited
    if (!keepsWatcher) await endWatchers(this.sandbox)
  }

  async kill() {
    const child = this.process
    if (!child || child.exitCode !== null || child.signalCode !== null) return
    const exited = once(child, 'exit')
    child.kill('SIGKILL')
    await exited
  }

  get terminals() {
    return this.page.locator('[role=group][data-session-id]')
  }

  terminal(id: string) {
    return new Terminal(this, id)
  }

  terminalIds() {
    return this.terminals.evaluateAll((nodes) =>
      nodes.map((node) => (node as HTMLElement).dataset.sessionId!),
    )
  }

  /** Opens a terminal, by the button unless told how, and waits for its prompt. */
  async newTerminal(
    how: () => Promise<unknown> = () => this.page.getByRole('button', { name: 'New terminal' }).click(),
  ) {
    const before = await this.terminalIds()
    await how()
    return this.nextTerminal(before)
  }

  private async nextTerminal(before: string[]) {
    await expect(this.terminals).toHaveCount(before.length + 1)
    const terminal = this.terminal((await this.terminalIds()).find((id) => !before.includes(id))!)
    await terminal.expectState('idle')
    await terminal.expectText(/\S/)
    await this.settled()
    return terminal
  }

  shortcut(key: string) {
    return this.page.keyboard.press(`${MOD}+${key}`)
  }

  /** Runs a command, or goes to a terminal, through the palette. */
  async command(title: string) {
    await this.shortcut('P')
    await this.page.getByRole('combobox').fill(title)
    await this.page.keyboard.press('Enter')
  }

  camera() {
    return this.page.locator('.world').evaluate((world) => {
      const matrixOf = (element: Element) => new DOMMatrix(getComputedStyle(element).transform)
      const { a, e, f } = matrixOf(world.parentElement!).multiply(matrixOf(world))
      return { zoom: a, x: e, y: f }
    })
  }

  /** Waits until the camera has stopped and the level of detail has followed it. */
  async settled() {
    let last = ''
    const isStill = async () => last === (last = JSON.stringify(await this.camera()))
    await expect.poll(isStill, { intervals: [200] }).toBe(true)
  }

  /** Steps through the zoom levels of the keyboard. */
  async zoomTo(zoom: number) {
    const levels = [0.05, 0.1, 0.15, 0.25, 0.35, 0.5, 0.75, 1, 1.25, 1.5, 2]
    const steps = levels.indexOf(zoom) - levels.indexOf(1)
    await this.shortcut('Digit0')
    for (let step = 0; step < Math.abs(steps); step++) await this.shortcut(steps > 0 ? 'Equal' : 'Minus')
    await expect.poll(async () => (await this.camera()).zoom).toBeCloseTo(zoom, 3)
    await this.settled()
  }

  /** With the wheel, over the bare ground at the window's left edge. */
  async pan(x: number, y: number) {
    await this.page.mouse.click(3, 300)
    await this.page.mouse.wheel(x, y)
    await this.settled()
  }

  async drag(from: { x: number; y: number }, by: { x: number; y: number }, steps = 5) {
    await this.page.mouse.move(from.x, from.y)
    await this.page.mouse.down()
    await this.page.mouse.move(from.x + by.x, from.y + by.y, { steps })
    await this.page.mouse.up()
  }

  async openMemoryPanel() {
    await this.page.getByRole('button', { name: /^Memory/ }).click()
    return this.page.getByRole('dialog', { name: 'Session memory' })
  }

  ledger() {
    return this.page.evaluate(() => window.tundra.sessionMemory.ledger())
  }

  /** Answers the next native Open or Save dialogs, which a page cannot reach. */
  chooseFile(path: string) {
    return this.electron.evaluate(({ dialog }, filePath) => {
      dialog.showSaveDialog = async () => ({ canceled: false, filePath })
      dialog.showOpenDialog = async () => ({ canceled: false, filePaths: [filePath] })
    }, path)
  }

  /** Stands in for the browser, and gives a function that returns the URLs that it was given. */
  async watchOpenedLinks() {
    await this.electron.evaluate(({ shell }) => {
      const opened: string[] = []
      Object.assign(globalThis, { opened })
      shell.openExternal = async (url) => void opened.push(url)
    })
    return () => this.electron.evaluate(() => (globalThis as unknown as { opened: string[] }).opened)
  }

  clipboard() {
    return this.electron.evaluate(({ clipboard }) => clipboard.readText())
  }

  setClipboard(text: string) {
    return this.electron.evaluate(({ clipboard }, value) => clipboard.writeText(value), text)
  }

  /** Runs the `tundra` command with `--json`. */
  async cli(command: string, ...args: string[]) {
    const options = { env: this.sandbox.env, cwd: this.sandbox.home, maxBuffer: 1 << 26 }
    const { stdout } = await promisify(execFile)(
      process.execPath,
      [resolve('bin/tundra.js'), command, '--json', ...args],
      options,
    )
    return JSON.parse(stdout)
  }
}

/** The app starts in a sandbox's home folder, and a project above that would hide a need for one. */
function expectNoProjectAbove(folder: string) {
  expect(existsSync(join(folder, 'package.json')), `a package.json in ${folder}`).toBe(false)
  if (folder !== '/') expectNoProjectAbove(dirname(folder))
}

export const test = base.extend<{ sandbox: Sandbox; app: App }, { display: void }>({
  display: [
    async ({}, use) => {
      if (process.platform !== 'linux') return use()
      await withVirtualDisplay((env) => {
        for (const target of [DISPLAY, process.env])
          Object.assign(target, { DISPLAY: env.DISPLAY, XAUTHORITY: env.XAUTHORITY })
        return use()
      })
    },
    { scope: 'worker', auto: true },
  ],
  sandbox: async ({}, use) => {
    const sandbox = createSandbox()
    expectNoProjectAbove(sandbox.home)
    await use(sandbox)
    await sandbox.dispose()
  },
  app: async ({ sandbox }, use, info) => {
    const app = new App(sandbox)
    await use(app)
    if (info.status !== info.expectedStatus)
      await app.page?.screenshot({ path: info.outputPath('failure.png'), timeout: 3000 }).catch(() => {})
    await app.kill()
    expect(app.pageErrors).toEqual([])
  },
})

export { expect }
