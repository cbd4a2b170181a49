import { copyFileSync, existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from './support/app'

test('a paused terminal holds its keys, outlasts a crash, and is paused again by its limit', async ({
  app,
  sandbox,
}) => {
  copyFileSync('e2e/pressure/workload.py', join(sandbox.home, 'workload.py'))
  const terminal = await app.open()
  const banner = () => terminal.node.getByRole('status')
  await terminal.run('cat; touch next')
  await terminal.run('first')
  await terminal.expectText('first\nfirst')
  await terminal.node.locator('.title-bar').click({ button: 'right' })
  await app.page.getByRole('menuitem', { name: 'Pause' }).click()
  await expect(banner()).toContainText('Paused')

  await app.kill()
  await app.launch()
  await expect(terminal.node).toHaveAttribute('aria-description', 'Paused')
  await terminal.focus()
  await terminal.run('held')
  await banner().getByRole('button', { name: 'Resume' }).click()
  await terminal.expectText('held\nheld')
  expect(existsSync(join(sandbox.home, 'next'))).toBe(false)

  await app.command('Pause')
  await expect(banner()).toBeVisible()
  await app.page.keyboard.press('Control+C')
  await terminal.expectState('idle')

  await app.command('Limit its memory')
  await app.page.getByRole('textbox', { name: /MiB/ }).fill('100')
  await app.page.keyboard.press('Enter')
  await expect.poll(async () => (await terminal.session()).memoryLimitMiB).toBe(100)
  await terminal.focus()
  await terminal.run('python3 workload.py leak 60 100 loud')
  await expect(banner()).toContainText(/Paused because it reached \d+ MB, over its limit of 100 MB/)

  const panel = await app.openMemoryPanel()
  await expect(panel.getByRole('img', { name: /^Last ten minutes: between .* and \d{2,3} MB/ })).toBeVisible()
  await panel.getByRole('button', { name: 'Resume' }).click()
  const pauses = async () => (await app.ledger()).filter(({ reason }) => reason.includes('over its limit'))
  await expect.poll(pauses).toHaveLength(2)
  await app.page.keyboard.press('Escape')

  await app.page.getByRole('alert').getByRole('button', { name: 'End', exact: true }).click()
  await expect(terminal.node).toHaveAttribute('aria-description', 'Ended')
  await expect(banner()).toContainText(/Ended because you asked, after .* over its limit/)
  await (await app.openMemoryPanel()).getByRole('tab', { name: 'Ledger' }).click()
  await expect(panel.getByRole('list', { name: 'Ledger' }).getByRole('listitem').first()).toContainText(
    /Ended.*\d+ MB/,
  )
})
