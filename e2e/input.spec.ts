import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from './support/app'

test('keys work during a search for a slow regular expression, which can be cancelled', async ({ app }) => {
  const terminal = await app.open()
  await terminal.run(`yes ${'x'.repeat(120)} | head -n 50000; echo done$((6*7))`)
  await terminal.expectText('done42')

  const query = { searchId: 1, text: '.*.*(zz|yy)', regex: true, matchCase: false }
  let isOver = false
  const search = app.page
    .evaluate((slow) => window.tundra.output.search(slow), query)
    .then(() => (isOver = true))
  await terminal.run('echo typed$((6*7))')
  await terminal.expectText('typed42')
  expect(isOver).toBe(false)
  await app.page.evaluate(() => window.tundra.output.cancelSearch())
  await search
})

test('NULs arrive whole, and a paste that the terminal would cut short is refused', async ({
  app,
  sandbox,
}) => {
  const terminal = await app.open()
  const { id } = await terminal.session()
  const [nuls, seen] = ['a\0'.repeat(8000), join(sandbox.home, 'seen')]
  await terminal.run(
    `echo lines$((6*7)); read _; stty raw; echo raw$((6*7)); head -c ${nuls.length + 1} >seen`,
  )
  await terminal.expectText('lines42')
  const paste = app.page.evaluate((to) => window.tundra.terminal.paste(to, 'x'.repeat(10_000)), id)
  await expect(paste).rejects.toThrow('reads whole lines')

  await app.page.keyboard.press('Enter')
  await terminal.expectText('raw42')
  await app.page.evaluate(
    ([to, text]) => {
      window.tundra.terminal.write(to!, text!)
      window.tundra.terminal.write(to!, '!')
    },
    [id, nuls],
  )
  await expect.poll(() => existsSync(seen) && readFileSync(seen, 'utf8') === `${nuls}!`).toBe(true)
})

test('the app starts a killed log writer again, and the gap is marked', async ({ app, sandbox }) => {
  const terminal = await app.open()
  const { id } = await terminal.session()
  const writer = readFileSync(join(sandbox.dataDir, 'sessions', id, 'output-v1/writer'), 'utf8').trim()
  for (const pid of [writer, execFileSync('pgrep', ['-P', writer]).toString()])
    process.kill(Number(pid), 'SIGKILL')
  const log = async () =>
    (await app.page.evaluate((of) => window.tundra.output.readLines(of, 0, 100), id)).lines.join('\n')

  await terminal.run('echo lost')
  await expect.poll(log).toContain('the process that writes this log was killed')
  await terminal.run('echo kept$((6*7))')
  await expect.poll(log).toContain('kept42')
})
