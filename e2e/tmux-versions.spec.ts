import { randomUUID } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { copyOfTmux, startFirstReleaseSession } from '../src/core/testing/earlier-server'
import { isAlive } from '../src/core/testing/sandbox'
import { type App, expect, test } from './support/app'

const OLD = `t${randomUUID().slice(0, 7)}`

async function openOld(app: App) {
  await app.launch()
  const old = app.terminal(OLD)
  // A first launch opens a terminal of its own too.
  await expect(app.terminals).toHaveCount(2)
  await app.shortcut('Digit1')
  await app.settled()
  await old.focus()
  return old
}

test("the first release's terminal works beside a new one, and its server goes once it is empty", async ({
  app,
  sandbox,
}) => {
  const { serverPid } = startFirstReleaseSession(sandbox, copyOfTmux(sandbox).path, OLD, ['STAGE=test'])
  const old = await openOld(app)
  await old.run('echo old $((6 * 7))')
  await old.expectText('old 42')
  const fresh = await app.newTerminal()
  await fresh.run('echo new $((6 * 8))')
  await fresh.expectText('new 48')
  expect(await old.text()).not.toContain('new')

  await app.cli('sleep', '--force', OLD)
  await expect.poll(() => isAlive(serverPid)).toBe(false)
  await app.cli('send', OLD, 'echo woke in $STAGE')
  await app.shortcut('Digit1')
  await expect(old.node).toContainText(/old 42.*woke in test/)
  await expect(app.page.getByRole('alert')).toHaveCount(0)
})

test('the end of an earlier server is reported, and its terminal wakes on ours', async ({ app, sandbox }) => {
  const { serverPid } = startFirstReleaseSession(sandbox, copyOfTmux(sandbox).path, OLD)
  const old = await openOld(app)
  await old.expectText('$')
  process.kill(serverPid, 'SIGKILL')
  await expect(app.page.getByRole('alert')).toContainText('The tmux server ended')
  await old.run('echo again $((6 * 7))')
  await old.expectText('again 42')
})

test('a terminal that no tmux can attach to says so, with both versions, and still shows its screen', async ({
  app,
  sandbox,
}, info) => {
  const tmux = copyOfTmux(sandbox, '3.9')
  startFirstReleaseSession(sandbox, tmux.path, OLD)
  tmux.takeAway()
  const old = await openOld(app)
  await expect(old.node).toContainText(
    /running on tmux 3\.9, but this machine has only tmux 3\.\d.*tundra sleep --force/,
  )
  await app.cli('send', OLD, 'echo seen $((6 * 7))')
  await old.expectText('seen 42')
  await app.page.screenshot({ path: info.outputPath('no-client.png') })
})

test("with the app closed, a program that asks for the colours gets the theme's", async ({
  app,
  sandbox,
}) => {
  const ask = String.raw`printf "\e]11;?\a" >&2; read -rsd $'\a' reply; echo "=${'$'}{reply#*:}"`
  for (const [theme, background] of [
    ['system', '=1313/1515/1919'],
    ['light', '=ffff/ffff/ffff'],
  ]) {
    sandbox.writeSettings({ theme })
    await app.cli('run', '--', 'bash', '-c', `${ask} >~/answer`)
    await expect(() =>
      expect(readFileSync(join(sandbox.home, 'answer'), 'utf8').trim()).toBe(background),
    ).toPass()
  }
})

test("a program that asks for the terminal's colours gets the theme's", async ({ app, sandbox }) => {
  const ask = String.raw`stty -echo; clear; for n in 10 11; do printf "\e]$n;?\a"; read -rsd $'\a' reply; echo "$n=${'$'}{reply#*:}"; done`
  sandbox.writeSettings({ theme: 'light' })
  const terminal = await app.open()
  await terminal.run(ask)
  await terminal.expectText(/10=[1-3].{3}\/.*\n11=ffff\/ffff\/ffff/)

  await app.page.evaluate(() => window.tundra.settings.set('theme', 'dark'))
  await expect(async () => {
    await terminal.run(ask)
    await expect
      .poll(() => terminal.text(), { timeout: 1000 })
      .toMatch(/10=[c-f].{3}\/.*\n11=1313\/1515\/1919/)
  }).toPass()
})
