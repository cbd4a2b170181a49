import { setTimeout as delay } from 'node:timers/promises'
import type { Browser, BrowserContextOptions, Page } from '@playwright/test'
import { launchBrowser, PHONE } from '../../e2e/support/browser'
import { freePort } from '../../src/core/testing/requests'
import { median } from '../median'
import { anonymousMegabytesOf } from '../resources'
import type { Scenario } from '../scenario'
import { defineNameWrapper } from '../subjects/launch-electron'
import { grid } from '../subjects/scene'
import { launchTundra, type RunningTundra } from '../subjects/tundra'
import { keyLatencies } from './key-latency'
import { settledWatcher } from './watcher'

const scene = grid({ count: 1, cols: 80, rows: 24, zoom: 1 })
const budget = { kilobytes: 500, megabytes: 15 }
const DESKTOP = { viewport: { width: 1400, height: 860 } }
const idleClients = 5
const settleMs = 10_000

async function openPage(browser: Browser, url: string, options: BrowserContextOptions): Promise<Page> {
  const page = await (await browser.newContext(options)).newPage()
  await page.addInitScript(defineNameWrapper)
  await page.goto(url)
  return page
}

/** All that came over HTTP until a terminal is on the phone's screen. */
async function firstLoadKilobytes(browser: Browser, url: string): Promise<number> {
  const page = await openPage(browser, url, PHONE)
  await page.locator('[data-session-id]').tap()
  await page.locator('.xterm-rows', { hasText: 'bench>' }).waitFor()
  await delay(1000)
  const sizes = await page.evaluate(() =>
    performance
      .getEntries()
      .map((entry) => (entry instanceof PerformanceResourceTiming ? entry.transferSize : 0)),
  )
  await page.context().close()
  return sizes.reduce((sum, size) => sum + size, 0) / 1000
}

async function newUrl({ page }: RunningTundra): Promise<string> {
  return (await page.evaluate(() => window.tundra.devices.pair({ readOnly: false }))).url
}

export const browser: Scenario = {
  name: 'browser',
  async run() {
    const port = await freePort()
    const chromium = await launchBrowser()
    let running = await launchTundra(scene)
    try {
      await delay(2000)
      const desktopMs = median(await keyLatencies(running))
      await running.page.evaluate((value) => window.tundra.settings.set('browserAccessPort', value), port)
      const kilobytes = await firstLoadKilobytes(chromium, await newUrl(running))
      const first = await openPage(chromium, await newUrl(running), DESKTOP)
      await first.locator('.xterm-rows').waitFor()
      const paired = { ...DESKTOP, storageState: await first.context().storageState() }
      await first.context().close()

      // With the window closed, as when the user is elsewhere. The watcher's memory is the service's alone.
      const figures = { browserMs: 0, megabytes: 0 }
      const quitting = running
      running = await running.relaunch({
        async whileWatched() {
          const pid = await settledWatcher(quitting)
          const before = await delay(settleMs).then(() => anonymousMegabytesOf(pid))
          const pages: Page[] = []
          while (pages.length < idleClients)
            pages.push(await openPage(chromium, `http://127.0.0.1:${port}/`, paired))
          for (const page of pages) await page.locator('.xterm-rows').waitFor()
          figures.megabytes = (await delay(settleMs).then(() => anonymousMegabytesOf(pid))) - before
          for (const page of pages.splice(1)) await page.context().close()
          const page = pages[0]!
          await delay(2000)
          figures.browserMs = median(
            await keyLatencies({ ...quitting, page, terminal: () => page.locator('[data-session-id]') }),
          )
          await page.context().close()
        },
      })
      return [
        {
          measure: 'Key to screen in a browser, against the app’s window',
          unit: 'ms',
          tundra: figures.browserMs,
          baseline: desktopMs,
          target: { atMost: 1.3 },
        },
        {
          measure: 'A phone’s first load, against a fixed budget',
          unit: 'kB',
          tundra: kilobytes,
          baseline: budget.kilobytes,
          target: { atMost: 1 },
        },
        {
          measure: 'What five idle browsers add to the service, against a fixed budget',
          unit: 'MB',
          tundra: figures.megabytes,
          baseline: budget.megabytes,
          target: { atMost: 1 },
        },
      ]
    } finally {
      await Promise.all([running.close(), chromium.close()])
    }
  },
}
