import { expect, test } from './support/app'

test('zoomed out, the terminal in use keeps a legible title and all of its rows', async ({ app }) => {
  const terminal = await app.open()
  await app.zoomTo(0.25)
  const boxOf = async (selector: string) => (await terminal.node.locator(selector).boundingBox())!
  await expect.poll(async () => (await boxOf('.terminal-name')).height).toBeGreaterThan(11)
  const [bar, screen] = [await boxOf('.title-bar'), await boxOf('.xterm-screen')]
  expect(screen.y).toBeGreaterThanOrEqual(bar.y + bar.height)
})

test('a badge of black or plain text on a colour can be read in both themes', async ({ app }) => {
  const terminal = await app.open()
  await terminal.run(String.raw`printf '\e[1;30;42mPASS\e[0m \e[41mFAIL\e[0m \e[37;44mOWN\e[0m\n'`)
  const colors = () =>
    Promise.all(
      ['PASS', 'FAIL', 'OWN'].map((text) =>
        terminal.node.getByText(text, { exact: true }).evaluate((badge) => getComputedStyle(badge).color),
      ),
    )
  app.sandbox.writeSettings({ theme: 'dark' })
  await expect.poll(colors).toEqual(['rgb(19, 21, 25)', 'rgb(19, 21, 25)', 'rgb(197, 201, 209)'])
  app.sandbox.writeSettings({ theme: 'light' })
  await expect.poll(colors).toEqual(['rgb(255, 255, 255)', 'rgb(255, 255, 255)', 'rgb(170, 176, 186)'])
})
