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
        await page.evaluate((shown) => window.showScene(shown), { ...scene, furnish: undefined })
        await page.waitForFunction(
          ({ positions, text }) => positions.every((_, id) => window.screenOf(id).includes(text)),
          { positions: scene.positions, text: prompt },
          { polling: 200 },
        )
      },
    })
    const { page } = running
    return {
      ...running,
      terminal: (index) => page.locator('.node').nth(index),
      type: (index, keys) => page.evaluate((args) => window.ptys.input(...args), [index, keys] as const),
      screenOf: (index) => page.evaluate((id) => window.screenOf(id), index),
    }
  },
}
