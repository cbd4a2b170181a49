import type { Rectangle } from 'electron'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type App, expect, test } from './support/app'

const PLACE = { x: 120, y: 90, width: 800, height: 560 }

const windowOf = (app: App) =>
  app.electron.evaluate(({ BrowserWindow }) => {
    const [window] = BrowserWindow.getAllWindows()
    return { ...window!.getBounds(), maximized: window!.isMaximized() }
  })

async function place(app: App, bounds: Rectangle) {
  await app.electron.evaluate(
    ({ BrowserWindow }, to) => BrowserWindow.getAllWindows()[0]!.setBounds(to),
    bounds,
  )
  await expect.poll(() => windowOf(app)).toMatchObject({ ...bounds })
}

test('the window comes back with its size and place, maximised or not', async ({ app }) => {
  await app.open()
  await place(app, PLACE)
  await app.quit()

  await app.launch()
  await expect.poll(() => windowOf(app)).toEqual({ ...PLACE, maximized: false })
  await app.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]!.maximize())
  await expect.poll(() => windowOf(app)).toMatchObject({ maximized: true })
  await app.quit()

  await app.launch()
  await expect.poll(() => windowOf(app)).toMatchObject({ maximized: true })
  await app.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]!.unmaximize())
  await expect.poll(() => windowOf(app)).toEqual({ ...PLACE, maximized: false })
})

test('a window last seen on a display that is gone opens on one that is there', async ({ app, sandbox }) => {
  const window = { ...PLACE, x: 20_000, maximized: false }
  writeFileSync(join(sandbox.dataDir, 'app-state.json'), JSON.stringify({ version: 1, window }))
  await app.launch()

  const { x, width } = await windowOf(app)
  const screen = await app.electron.evaluate(({ screen }) => screen.getPrimaryDisplay().bounds)
  expect(x).toBeLessThan(screen.width)
  expect(width).toBeGreaterThan(PLACE.width)
})
