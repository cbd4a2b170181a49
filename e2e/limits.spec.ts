import { addSleepingSessions } from '../src/core/testing/sleeping-sessions'
import { MAX_INPUT_BYTES, MAX_NOTE_LENGTH, MAX_TERMINALS } from '../src/shared/limits'
import { expect, test } from './support/app'

test('a paste, a note and a terminal past their limits are refused whole', async ({ app, sandbox }) => {
  const terminal = await app.open()
  const { page } = app
  await page.evaluate((length) => {
    const clipboardData = new DataTransfer()
    clipboardData.setData('text/plain', '日'.repeat(length))
    document.activeElement!.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true }))
  }, MAX_INPUT_BYTES / 2)
  await expect(page.getByText('The text is 24 MiB; at most 16 MiB can be sent at once')).toBeVisible()
  await terminal.run('echo $((6*7))')
  await terminal.expectText(/^\$ echo .*\n42/)

  await app.shortcut('N')
  await page.keyboard.type('kept')
  await page.keyboard.insertText('x'.repeat(MAX_NOTE_LENGTH))
  await expect(page.getByText('A note holds at most 20,000 characters')).toBeVisible()
  await expect(page.getByRole('textbox', { name: 'Note text' })).toHaveValue('kept')
  await page.keyboard.press('Escape')

  addSleepingSessions(sandbox, MAX_TERMINALS - 1)
  await app.shortcut('T')
  await expect(page.getByText('Tundra holds at most 2,000 terminals')).toBeVisible()
  // Sessions that had no terminal on the canvas get one.
  await expect(app.terminals).toHaveCount(MAX_TERMINALS)
})
