import { expect, test } from '../support/app'
import { buildBusyCanvas } from './busy-canvas'

test("the README's screenshot", async ({ app, sandbox }) => {
  sandbox.writeSettings({ theme: 'dark' })
  const [editor] = await buildBusyCanvas(app)
  await editor!.expectText('src/main/policies/timers.ts')
  await expect(await app.openMemoryPanel()).toContainText('is listening on')
  await app.page.screenshot({ path: 'docs/screenshot.png' })
})
