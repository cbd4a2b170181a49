import { mkdirSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { freePort, request } from '../src/core/testing/requests'
import { expect, test } from './support/app'

test('Vite is suggested, sleeps once its tab has gone, reloads hot after a wake, and wakes with the app closed', async ({
  app,
  sandbox,
}, info) => {
  test.setTimeout(180_000)
  const port = await freePort()
  const write = (path: string, text: string) => writeFileSync(join(sandbox.home, path), text)
  mkdirSync(join(sandbox.home, 'web'))
  const script = (text: string) => `document.body.textContent = '${text}'\nimport.meta.hot.accept()\n`
  write('web/index.html', '<body><script type="module" src="/main.js"></script></body>')
  write('web/main.js', script('first'))
  write(
    'web/vite.config.mjs',
    "globalThis.project = Buffer.alloc(80e6, 1); export default { server: { host: '127.0.0.1', port: Number(process.env.PORT) } }",
  )
  write('web/package.json', JSON.stringify({ scripts: { dev: resolve('node_modules/.bin/vite') } }))
  write('.npmrc', 'update-notifier=false\n')
  sandbox.writeSettings({ onDemandIdleMinutes: 0.02 })
  const terminal = await app.open()
  await terminal.run(`cd web && PORT=${port} npm run dev`)
  await terminal.expectText('ready in')
  const shoot = (name: string) => app.page.screenshot({ path: info.outputPath(`${name}.png`) })

  const panel = await app.openMemoryPanel()
  await expect(panel.getByRole('list', { name: 'Suggestions' })).toContainText(
    `nothing is connected to port ${port}`,
    {
      timeout: 40_000,
    },
  )
  await shoot('suggestion')
  await panel.getByRole('button', { name: 'Start on demand…' }).click()
  const question = app.page.getByRole('alertdialog')
  await expect(question).toContainText('in ~/web')
  await expect(question.getByRole('listitem')).toHaveText(`PORT=${port} npm run dev`)
  await shoot('question')
  await question.getByRole('button', { name: 'Start on demand' }).click()
  await terminal.expectState('asleep')
  await expect(panel.getByRole('row')).toContainText(`Wakes on a connection to port ${port}`)
  await shoot('panel')
  await app.page.keyboard.press('Escape')
  await expect(terminal.node).toContainText(`Wakes on a connection to port ${port}`)
  await shoot('asleep')

  // A window of Electron's stands in for a browser's tab.
  const opened = app.electron.waitForEvent('window')
  await app.electron.evaluate(async ({ BrowserWindow }, url) => {
    await new BrowserWindow({ webPreferences: { partition: 'tab' } }).loadURL(url)
  }, `http://127.0.0.1:${port}/`)
  const tab = await opened
  await expect(tab.locator('body')).toHaveText('first')
  const reloadsHot = async (text: string) => {
    await expect
      .poll(() => app.page.evaluate(() => window.tundra.sessionMemory.outlooks()))
      .toMatchObject([{ decision: { reason: 'its server has an open connection' } }])
    await tab.evaluate(() => (document.title = 'kept'))
    await expect(async () => {
      write('web/main.js', script(text))
      await expect(tab.locator('body')).toHaveText(text, { timeout: 2000 })
    }).toPass()
    expect(await tab.title()).toBe('kept')
  }
  await reloadsHot('second')

  // When its socket is cut, Vite's client pings until it gets through, and then loads the page again.
  const reloaded = tab.waitForEvent('load')
  await app.cli('sleep', terminal.id, '--force')
  await reloaded
  await reloadsHot('third')
  await tab.close()
  await app.electron.evaluate(({ session }) => session.fromPartition('tab').closeAllConnections())
  await terminal.expectState('asleep')
  const lastEntry = async () => (await app.ledger())[0]!
  await expect
    .poll(lastEntry)
    .toMatchObject({ action: 'sleep', reason: expect.stringContaining('no connection') })
  expect((await lastEntry()).freedBytes).toBeGreaterThan(50 * 2 ** 20)

  await app.quit({ keepsWatcher: true })
  // This waits for the watcher, so that the request cannot fall into the moment in which that takes the port.
  expect(await app.cli('on-demand', terminal.id)).toMatchObject({ state: 'asleep' })
  expect(await request(port)).toContain('/main.js')
  await app.cli('sleep', terminal.id, '--force')
  await app.launch()
  expect(await request(port)).toContain('/main.js')
  await app.terminal(terminal.id).node.click()
  await app.command('Keep server running')
  await expect
    .poll(() => app.cli('ls'))
    .toEqual([expect.not.objectContaining({ onDemand: expect.anything() })])
  await app.terminal(terminal.id).expectState('running')
})
