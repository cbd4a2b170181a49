import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { isAlive } from '../src/core/testing/sandbox'
import { expect, test } from './support/app'

test('a terminal that could not be closed comes back where it was', async ({ app, sandbox }) => {
  const terminal = await app.open()
  const [box, { pid }] = [await terminal.box(), await terminal.session()]
  // Ending a session takes its lock, which cannot be made while a file is in the folder's place.
  const locks = join(sandbox.dataDir, 'locks')
  await expect(() => {
    rmSync(locks, { recursive: true })
    writeFileSync(locks, '')
  }).toPass()

  await terminal.node.getByRole('button', { name: 'Close terminal' }).click()

  await expect(app.page.getByRole('alert')).toContainText('The terminal was not closed')
  expect(await terminal.box()).toEqual(box)
  await terminal.focus()
  await terminal.run('echo "alive $((6 * 7))"')
  await terminal.expectText('alive 42')

  rmSync(locks)
  await terminal.node.getByRole('button', { name: 'Close terminal' }).click()
  await expect.poll(() => isAlive(pid!)).toBe(false)
  await expect(app.terminals).toHaveCount(0)
})
