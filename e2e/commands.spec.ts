import { expect, test } from './support/app'

test('one registry feeds the palette, the menus and the shortcuts, which can be rebound', async ({
  app,
  sandbox,
}) => {
  const first = await app.open()
  const { page } = app
  await first.run('mkdir api; cd api; cat')
  const second = await app.newTerminal(() =>
    app.electron.evaluate(({ Menu }) => Menu.getApplicationMenu()!.getMenuItemById('newTerminal')!.click()),
  )
  await second.run('cd')
  await expect(second.node).toHaveAccessibleName('Terminal: bash · ~')
  await app.pan(6000, 0)

  for (const [at, query] of ['api', 'cat', 'waiting'].entries()) {
    await app.shortcut('L')
    await app.shortcut('P')
    await page.getByRole('combobox').fill(query)
    await expect(page.getByRole('option').first()).toContainText('cat · api')
    await page.keyboard.press('Enter')
    await page.keyboard.type(`found${at}\n`)
    await first.expectText(`found${at}\nfound${at}`)
  }
  await expect(first.node).toBeInViewport({ ratio: 1 })

  await app.shortcut('Slash')
  const sheet = page.getByRole('dialog', { name: 'Keyboard shortcuts' })
  await sheet.getByRole('button', { name: /^Shortcut of New terminal/ }).click()
  await app.shortcut('W')
  await expect(sheet.getByRole('alert')).toContainText('is taken by “Close”')
  await page.keyboard.press('Alt+n')
  await expect(sheet.getByRole('button', { name: 'Shortcut of New terminal: Alt+N' })).toBeVisible()
  await page.keyboard.press('Escape')
  await app.newTerminal(() => page.keyboard.press('Alt+n'))
  expect(
    await app.electron.evaluate(
      ({ Menu }) => Menu.getApplicationMenu()!.getMenuItemById('newTerminal')!.accelerator,
    ),
  ).toBe('Alt+N')

  sandbox.writeSettings({ shortcuts: { newNote: 'Mod+W' } })
  await expect(page.getByRole('alert')).toContainText('is given to both “New note” and “Close”')
})

test('the palette finds a setting by its name, and switches the theme', async ({ app, sandbox }) => {
  sandbox.writeSettings({ theme: 'light' })
  await app.open()
  for (const theme of ['dark', 'light']) {
    await app.command(theme)
    await expect(app.page.locator('html')).toHaveAttribute('data-theme', theme)
  }
  await app.command('font size')
  await expect(app.page.getByRole('dialog', { name: 'Settings' })).toBeVisible()
})

test('one search covers sleeping and finished sessions, wakes none, and survives a bad pattern', async ({
  app,
}) => {
  await app.cli(
    'run',
    '--name',
    'finished',
    '--',
    'sh',
    '-c',
    `echo needle in the finished one; echo ${'a'.repeat(60)}!`,
  )
  await app.launch()
  const { page } = app
  // The finished one is shown in passing, beside the terminal that a first run opens on.
  await expect(page.getByRole('group', { name: 'Terminal: finished' })).toHaveCount(0)
  await expect(app.terminals).toHaveCount(1)
  const sleeper = await app.newTerminal()
  await sleeper.run('seq 300; echo "nee""dle in the sleeper"; seq 1000 1300')
  await sleeper.expectText(/1300\n\$$/)
  await app.shortcut('S')
  await sleeper.expectState('asleep')

  await app.shortcut('Alt+F')
  const dialog = page.getByRole('dialog', { name: 'Search all output' })
  await dialog.getByRole('textbox').fill('NEEDLE')
  await expect(dialog.getByRole('option')).toHaveText([
    /needle in the sleeper/,
    /finished.*needle in the finished one/,
  ])
  await expect(dialog.getByRole('region')).toContainText(/300\s*301needle in the sleeper\s*3021000/)
  await page.keyboard.press('ArrowDown')
  await expect(dialog.locator('[aria-current]')).toHaveText('0needle in the finished one')

  await dialog.getByRole('button', { name: 'Regular expression' }).click()
  await dialog.getByRole('textbox').fill('(')
  await expect(dialog.getByRole('status')).toContainText(/regular expression/i)
  await dialog.getByRole('textbox').fill('^(a+)+$')
  await expect(dialog.getByRole('status')).toContainText(/too long|slow/i)
  await dialog.getByRole('textbox').fill('ne+dle.*finished')
  await expect(dialog.getByRole('option')).toHaveCount(1)
  await page.keyboard.press('Enter')
  await expect(page.getByRole('group', { name: 'Terminal: finished' })).toContainText(
    'needle in the finished one',
  )
  await app.shortcut('Alt+F')
  await dialog.getByRole('textbox').fill('needle in the sleeper')
  await expect(dialog.getByRole('option')).toHaveCount(1)
  await page.keyboard.press('Enter')
  await sleeper.expectText(/^needle in the sleeper$/m)
  await sleeper.expectState('asleep')
})

test('commands are units: jump between prompts, see failures, copy the last output', async ({ app }) => {
  const terminal = await app.open()
  const topRow = async () => (await terminal.rows())[0]
  for (const [line, last] of [
    ['seq 100 140', '140'],
    ['seq 200 240; false', '240'],
    ['seq 300 340', '340'],
  ] as const) {
    await terminal.run(line)
    await terminal.expectText(`${last}\n$`)
  }
  const check = async () => {
    await expect(async () => {
      await app.shortcut('PageDown')
      await app.shortcut('PageUp')
      await expect.poll(topRow, { timeout: 1000 }).toBe('$ seq 300 340')
    }).toPass()
    await expect(terminal.node.locator('.failed-command:visible')).toHaveCount(0)
    await app.shortcut('PageUp')
    await expect.poll(topRow).toBe('$ seq 200 240; false')
    await expect(terminal.node.locator('.failed-command:visible')).toHaveAttribute('title', 'Exit 1')
    await app.shortcut('PageDown')
    await expect.poll(topRow).toBe('$ seq 300 340')
  }
  await check()

  // tmux keeps no marks, so after a reload they come from the log.
  await app.page.reload()
  await terminal.expectText('340')
  await app.page.waitForTimeout(1500)
  await check()

  await app.shortcut('Alt+C')
  await expect.poll(() => app.clipboard()).toBe(Array.from({ length: 41 }, (_, at) => 300 + at).join('\n'))
})
