import assert from 'node:assert/strict'
import { type ChildProcess, execFile, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { createRequire } from 'node:module'
import { resolve } from 'node:path'
import { promisify } from 'node:util'
import { type Browser, chromium } from '@playwright/test'
import { App, APP_ARGUMENTS, DISPLAY } from '../support/app'
import { eventually } from './eventually'

/** Playwright cannot use a page again once it has crashed, so this app is driven over a link that can be remade. */
export class MortalApp extends App {
  private child!: ChildProcess
  private browser: Browser | undefined
  private endpoint = ''
  cliWarnings = ''

  override async launch() {
    this.child = spawn(
      createRequire(import.meta.url)('electron'),
      [...APP_ARGUMENTS, '--remote-debugging-port=0'],
      {
        env: { ...this.sandbox.env, TERM: 'xterm', ...DISPLAY },
        stdio: ['ignore', 'ignore', 'pipe'],
        cwd: this.sandbox.home,
        detached: true,
      },
    )
    let said = ''
    this.child.stderr!.on('data', (bytes) => (said = (said + bytes).slice(-10_000)))
    this.endpoint = await eventually(
      () => /DevTools listening on (\S+)\n/.exec(said)?.[1] ?? assert.fail(`The app did not start: ${said}`),
    )
    await this.connect()
  }

  get pid() {
    return this.child.pid!
  }

  /** Leaves the watcher behind. */
  override async quit() {
    const exited = once(this.child, 'exit')
    await this.page.evaluate(() => void setTimeout(() => window.tundra.app.quit({ sleepIdle: false })))
    await exited
  }

  override async kill() {
    const exited = once(this.child, 'exit')
    assert.ok(this.child.kill('SIGKILL'), 'The app had already gone')
    await exited
  }

  async killRenderer() {
    const session = await this.browser!.newBrowserCDPSession()
    const { processInfo } = await session.send('SystemInfo.getProcessInfo')
    // Chromium never finishes the closing handshake.
    void this.browser!.close()
    const before = this.zygoteChildren()
    process.kill(processInfo.find(({ type }) => type === 'renderer')!.id, 'SIGKILL')
    await eventually(() => assert.ok(this.zygoteChildren().some((pid) => !before.includes(pid))))
    await this.connect()
  }

  /** A renderer keeps the command line of the zygote that forked it. */
  private zygoteChildren() {
    const query = ['-g', String(this.child.pid), '-f', '--', '--type=(zygote|renderer)']
    return spawnSync('pgrep', query, { encoding: 'utf8' }).stdout.split('\n')
  }

  private async connect() {
    const browser = (this.browser = await chromium.connectOverCDP(this.endpoint))
    this.page = await eventually(() => browser.contexts()[0]?.pages()[0] ?? assert.fail('No window opened'))
    this.page.on('pageerror', (error) => this.pageErrors.push(error.stack ?? error.message))
    await eventually(async () => assert.ok(await this.terminals.count(), 'The canvas did not open'))
    // tsx wraps each named function in a call to this, also in the code that is sent to the page.
    await this.page.evaluate('void (globalThis.__name = (named) => named)')
  }

  override async cli(command: string, ...args: string[]) {
    const { stdout, stderr } = await promisify(execFile)(
      process.execPath,
      [resolve('bin/tundra.js'), command, '--json', ...args],
      { env: this.sandbox.env, cwd: this.sandbox.home, maxBuffer: 1 << 26 },
    )
    this.cliWarnings += stderr
    return JSON.parse(stdout)
  }

  notices() {
    return this.page.locator('.notice').allInnerTexts()
  }

  dismissNotices() {
    return this.page
      .locator('.notice [aria-label=Dismiss]')
      .evaluateAll((buttons) => buttons.forEach((button) => (button as HTMLElement).click()))
  }
}
