import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from './support/app'

test("a script's session appears without taking the camera or the keyboard, and leaves no litter", async ({
  app,
}) => {
  const early = await app.cli('run', '--name', 'early', '--', 'sh', '-c', 'echo before the app; cat')
  await app.launch()
  await expect(app.page.getByRole('group', { name: 'Terminal: early' })).toBeAttached()
  const mine = app.terminal(
    (await app.page.getByRole('group', { name: 'Terminal: bash · ~' }).getAttribute('data-session-id'))!,
  )
  await mine.expectText('$')
  await app.settled()
  const camera = await app.camera()

  const server = await app.cli('run', '--name', 'server', '--wait', '0', '--', 'sleep', '600')
  await expect(app.page.getByRole('group', { name: 'Terminal: server' })).toBeAttached()
  await mine.run('for i in $(seq 8); do tundra run -- echo $i; done; echo done$((1+1))')
  await expect.poll(() => mine.text(), { timeout: 60_000 }).toContain('done2')
  expect(await app.camera()).toEqual(camera)
  expect(await app.terminals.count()).toBeLessThanOrEqual(6)

  // One that the user has touched stays when it ends, with its exit code. The others go.
  await app.command('early')
  await app.terminal(early.id).expectText('before the app')
  await app.page.keyboard.press('Control+c')
  await app.cli('kill', server.id)
  await expect.poll(() => app.terminalIds()).toEqual(expect.not.arrayContaining([server.id]))
  await expect(app.terminals).toHaveCount(2)
  await expect(app.terminal(early.id).node).toContainText('Exit 130')
  await app.page.getByRole('button', { name: 'Start again' }).click()
  await app.terminal(early.id).expectText(/before the app[^]*before the app/)
})

test('a waiting terminal is marked at every zoom, and is answered from its card', async ({
  app,
  sandbox,
}) => {
  const terminal = await app.open()
  await terminal.run('read -p "Name? " name; read -sp "Password: " word; echo "$name $word" >answers')
  await expect(terminal.node.getByText('Waiting')).toBeVisible()
  await app.shortcut('L')

  const amberOnMap = () =>
    app.page.locator('canvas.map').evaluate((canvas: HTMLCanvasElement) => {
      const { data } = canvas.getContext('2d')!.getImageData(0, 0, canvas.width, canvas.height)
      return data.some((red, at) => at % 4 === 0 && red - data[at + 2]! > 90 && data[at + 1]! > data[at + 2]!)
    })
  for (const zoom of [0.35, 0.05]) {
    await app.zoomTo(zoom)
    await expect.poll(amberOnMap).toBe(true)
  }
  const box = app.page.getByLabel('Answer bash · ~')
  await expect(box).toHaveAttribute('placeholder', /Name\?/)
  await box.fill('Ada')
  await box.press('Enter')
  await expect(box).toHaveAttribute('type', 'password')
  await box.fill('s3cret')
  await box.press('Enter')
  await expect
    .poll(
      () => existsSync(join(sandbox.home, 'answers')) && readFileSync(join(sandbox.home, 'answers'), 'utf8'),
    )
    .toBe('Ada s3cret\n')
  await expect.poll(amberOnMap).toBe(false)
})

test('"Full output" shows the rows of a full-screen program, and the symbols of a prompt', async ({
  app,
}) => {
  const terminal = await app.open()
  await terminal.run(
    String.raw`printf '\ue0b0\n\e[?1049h\e[2;1Hone%s\e[3;1Htwo%s\e[?1049l\n' 1 2; echo $((6 * 7))`,
  )
  await terminal.expectText(/^42$/m)
  await app.shortcut('O')
  const dialog = app.page.getByRole('dialog', { name: /^Full output/ })
  const symbolFont = () =>
    app.page.evaluate(
      () => [...document.fonts].find(({ family }) => family.includes('Prompt Symbols'))?.status,
    )
  await expect.poll(symbolFont).toBe('loaded')
  await dialog.getByRole('button', { name: 'Show its rows' }).click()
  await expect.poll(() => dialog.locator('.screen-rows').textContent()).toBe('one1\ntwo2')
  await dialog.getByRole('button', { name: 'Back to the log' }).click()
  await expect(dialog.getByRole('region', { name: 'Output' })).toContainText('42')
})

test('"Full output" shows, searches and saves more than the scrollback holds', async ({ app, sandbox }) => {
  const terminal = await app.open()
  await terminal.run(String.raw`printf '\e[31mthe first\e[0m line\n'; seq 600000`)
  await expect.poll(() => terminal.text(), { timeout: 40_000 }).toMatch(/600000\n\$$/)
  await terminal.node.click({ button: 'right' })
  await app.page.getByRole('menuitem', { name: 'Full output' }).click()

  const dialog = app.page.getByRole('dialog', { name: /^Full output/ })
  const rows = dialog.locator('.log-rows > div')
  await expect(rows.last()).toHaveText(/^600002\$/)
  expect(await rows.count()).toBeLessThan(60)
  for (const [text, line] of [
    ['first line', '1the first line'],
    ['345678', '345679345678'],
  ] as const) {
    await dialog.getByRole('textbox').fill(text)
    await expect(dialog.locator('[aria-current]')).toHaveText(line)
    await expect(dialog.locator('[aria-current]')).toBeInViewport()
  }

  const saved = join(sandbox.home, 'saved.txt')
  await app.chooseFile(saved)
  await dialog.getByRole('button', { name: 'Save…' }).click()
  const expected = ['the first line', ...Array.from({ length: 600_000 }, (_, at) => at + 1), '$'].join('\n')
  await expect
    .poll(() => existsSync(saved) && readFileSync(saved, 'utf8').trimEnd().endsWith(`\n${expected}`))
    .toBe(true)
})

test('the tmux server survives 20 scripts creating and ending sessions while the app starts and stops @heavy', async ({
  app,
  sandbox,
}) => {
  test.slow()
  const witness = await app.cli('run', '--wait', '0', '--', 'sleep', '600')
  const serverPid = sandbox.tmux('display', '-p', '#{pid}')
  let isOver = false
  const script = async () => {
    do await app.cli('kill', (await app.cli('run', '--wait', '0', '--', 'sleep', '600')).id)
    while (!isOver)
  }
  const restart = async () => {
    for (const stop of ['kill', 'quit', 'kill'] as const) {
      await app.start()
      await expect(app.terminal(witness.id).node).toBeAttached({ timeout: 60_000 })
      await app[stop]()
    }
  }
  await Promise.all([restart().finally(() => (isOver = true)), ...Array.from({ length: 20 }, script)])

  expect(sandbox.tmux('display', '-p', '#{pid}')).toBe(serverPid)
  expect(await app.cli('ls')).toContainEqual(
    expect.objectContaining({ id: witness.id, pid: witness.pid, state: 'running' }),
  )
})
