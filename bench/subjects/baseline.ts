import { join } from 'node:path'
import { launchElectron } from './launch-electron'
import { createScratchHome, prompt } from './scratch-home'
import type { Subject } from './subject'

export const baseline: Subject = {
  async launch(scene) {
    const running = await launchElectron({
      entry: join(import.meta.dirname, '../baseline/main.js'),
      home: createScratchHome(scene),
      async prepare(page) {
        await page.waitForFunction(() => 'showScene' in window)
        await page.evaluate((shown) => window.showScene(shown), scene)
        const atPrompt = page.locator('.xterm-rows', { hasText: prompt })
        await atPrompt.nth(scene.positions.length - 1).waitFor()
      },
    })
    return { ...running, terminal: (index) => running.page.locator('.node').nth(index) }
  },
}
