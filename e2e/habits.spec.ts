import { existsSync, mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { isAlive } from '../src/core/testing/sandbox'
import { boundsOf, overlaps } from '../src/shared/geometry'
import { expect, test } from './support/app'

test('new terminals follow the folder and fill in reading order; splits share a box; scrollback clears', async ({
  app,
  sandbox,
}) => {
  const [project, other] = [join(sandbox.home, 'project'), join(sandbox.home, 'other')]
  for (const folder of [project, other]) mkdirSync(folder)
  const first = await app.open()
  const { page } = app
  await first.run('cd project; seq 100')
  await first.expectText(/100\n\$$/)
  await app.shortcut('K')
  await expect(page.getByText('The scrollback is cleared')).toBeVisible()
  // A reading throws if the clearing redraws the terminal under it, and `poll` would not try again.
  await expect(async () => expect((await first.scrollback())[0]).toBe('78')).toPass({ timeout: 15_000 })

  const second = await app.newTerminal()
  expect((await second.session()).cwd).toBe(project)
  sandbox.writeSettings({ defaultFolder: other })
  await expect
    .poll(() => page.evaluate(() => window.tundra.settings.get()))
    .toMatchObject({ defaultFolder: other })
  const [third, fourth] = [await app.newTerminal(), await app.newTerminal()]
  expect((await third.session()).cwd).toBe(other)
  const [a, b, c, whole] = await Promise.all([first.box(), second.box(), third.box(), fourth.box()])
  expect([b.y, c.x, whole.x, whole.y]).toEqual([a.y, a.x, b.x, c.y])
  expect([b.x > a.x, c.y > a.y]).toEqual([true, true])
  expect(overlaps(whole, (await page.locator('.minimap').boundingBox())!)).toBe(false)

  await fourth.run('cd ../project; echo in$((6*7))')
  await fourth.expectText('in42')
  const right = await app.newTerminal(() => app.shortcut('Backslash'))
  const below = await app.newTerminal(() => app.shortcut('Alt+Backslash'))
  expect(boundsOf(await Promise.all([fourth.box(), right.box(), below.box()]))).toEqual(whole)
  await expect.poll(() => fourth.session()).toMatchObject({ cols: 37, rows: 24 })
  for (const half of [right, below])
    await expect.poll(() => half.session()).toMatchObject({ cols: 37, rows: 10, cwd: project })
  await app.shortcut('Backslash')
  await expect(page.getByText('too narrow to split')).toBeVisible()
  for (const left of [5, 4]) {
    await app.shortcut('Z')
    await expect(app.terminals).toHaveCount(left)
  }
  expect(await fourth.box()).toEqual(whole)
})

test('what a reboot stopped starts from one notice, a group starts again, and a process ends from the panel', async ({
  app,
  sandbox,
}) => {
  sandbox.writeSettings({ theme: 'dark' })
  const terminals = [await app.open(), await app.newTerminal()]
  const runs = () =>
    existsSync(join(sandbox.home, 'runs')) ? readFileSync(join(sandbox.home, 'runs'), 'utf8') : ''
  for (const [at, terminal] of terminals.entries()) {
    await terminal.focus()
    await terminal.run(`printf x >>runs; sleep 60${at}`)
  }
  await expect.poll(runs).toBe('xx')
  await app.quit()
  process.kill(Number(sandbox.tmux('display', '-p', '#{pid}')), 'SIGKILL')
  await app.launch()
  const { page } = app
  const notice = page.getByRole('alert')
  await expect(notice).toContainText(/A restart stopped 2 programs.*sleep 600.*sleep 601/s)
  expect(runs()).toBe('xx')
  await notice.getByRole('button', { name: 'Start all again' }).click()
  await expect.poll(runs).toBe('xxxx')

  for (const { id } of terminals) await page.evaluate((each) => window.tundra.sessions.sleep(each), id)
  await app.shortcut('L')
  await app.shortcut('A')
  await app.shortcut('G')
  await page.getByLabel('Group name').press('Enter')
  await page.locator('.group-label strong').click({ button: 'right' })
  await page.getByRole('menuitem', { name: 'Start again' }).click()
  await expect.poll(runs).toBe('xxxxxx')

  const panel = await app.openMemoryPanel()
  for (const button of terminals.map((_, at) =>
    panel.getByRole('row').nth(at).getByRole('button', { name: 'Processes' }),
  ))
    await button.click()
  const line = panel.locator('.processes > div', { hasText: 'sleep 600' })
  const pid = Number(/\d+/.exec(await line.getByText(/^pid/).innerText()))
  await line.getByRole('button', { name: `End process ${pid}` }).click()
  await page.getByRole('button', { name: 'End process', exact: true }).click()
  await expect.poll(() => isAlive(pid)).toBe(false)
  await terminals[0]!.expectState('idle')
  await terminals[1]!.expectState('running')
})
