import { execFileSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { isAlive } from '../src/core/testing/sandbox'
import { type Sshd, startSshd } from '../src/core/testing/sshd'
import { type App, expect, test as base } from './support/app'
import { seriousViolations } from './support/axe'

/** ssh gives a silent link 12 s, and a retry can wait 15 s more. */
const LINK_MS = 45_000

const test = base.extend<{ login: Parameters<typeof startSshd>[1]; sshd: Sshd }>({
  login: [{}, { option: true }],
  sshd: async ({ sandbox, login }, use) => {
    const sshd = await startSshd(sandbox, login)
    await use(sshd)
    sshd.stop()
  },
})

async function chooseHost({ page }: App, dialog: string, host: string) {
  await page.getByRole('dialog', { name: dialog }).getByRole('combobox').fill(host)
  await page.keyboard.press('Enter')
}

async function askForRemote(app: App, host = 'box') {
  await app.command('New remote terminal')
  await chooseHost(app, 'New remote terminal', host)
}

test('a remote terminal survives a cut link and a restart with every line once', async ({ app, sshd }) => {
  await app.open()
  const remote = await app.newTerminal(() => askForRemote(app))
  const waitFor = (name: string) => `until [ -e ${name} ]; do sleep 0.05; done`
  await remote.run(
    `for n in $(seq 300); do echo line-$n; sleep 0.01; [ $n != 200 ] || ${waitFor('go')}; done`,
  )
  await remote.expectText(/line-\d\d/)

  sshd.cut()
  await expect(remote.node).toContainText('Reconnecting to box')
  await remote.expectText(/line-\d\d/)
  await remote.run('echo typed-offline')
  await expect(app.page.getByText('What you typed was not sent')).toBeVisible()
  writeFileSync(join(sshd.home, 'go'), '')
  sshd.restore()
  await remote.expectState('idle', LINK_MS)
  const numbered = Array.from({ length: 300 }, (_, at) => `line-${at + 1}`)
  const printed = (lines: string[]) => lines.filter((line) => /^line-|typed-offline/.test(line))
  // Paging through the scrollback fails if it is redrawn meanwhile.
  await expect(async () => expect(printed(await remote.scrollback())).toEqual(numbered)).toPass({
    timeout: 15_000,
  })
  expect(printed((await app.cli('read', remote.id)).lines)).toEqual(numbered)

  const cachedScreen = join(app.sandbox.dataDir, 'sessions', remote.id, 'glimpse.json')
  await expect(() => expect(readFileSync(cachedScreen, 'utf8')).toContain('line-300')).toPass()
  const { pid } = await remote.session()
  await app.kill()
  await expect.poll(() => sshd.tmux('list-clients')).toBe('')
  sshd.cut()
  await app.launch()
  await remote.expectState('unknown')
  await remote.expectText('line-300')
  sshd.restore()
  await remote.expectState('idle', LINK_MS)
  await remote.focus()
  await remote.run('echo pid=$$')
  await remote.expectText(`pid=${pid}`)

  sshd.cut()
  sshd.changeHostKey()
  sshd.restore()
  await expect(remote.node).toContainText('The host key of box has changed')
  await expect(remote.node).toHaveAttribute('aria-description', 'Offline')
})

test('a host that stops answering blocks neither its programs nor a local terminal', async ({
  app,
  sshd,
}) => {
  const local = await app.open()
  const doomed = await app.newTerminal(() => askForRemote(app))
  const { pid } = await doomed.session()
  const remote = await app.newTerminal(() => askForRemote(app))
  // Far more than the buffers between tmux and us can hold.
  await remote.run('until [ -e go ]; do sleep 0.05; done; seq 1000000; echo flood-over | tee done')
  await remote.expectState('running')

  sshd.silence()
  writeFileSync(join(sshd.home, 'go'), '')
  await app.page.keyboard.insertText('stuck-keys')
  await app.page.evaluate((id) => window.tundra.sessions.send(id, 'echo local-$((6*7))\r'), local.id)
  await expect.poll(() => app.sandbox.tmux('capture-pane', '-p', '-t', `=${local.id}:`)).toContain('local-42')
  await expect(() => readFileSync(join(sshd.home, 'done'))).toPass({ timeout: LINK_MS })
  await remote.expectState('unknown', LINK_MS)

  const panel = await app.openMemoryPanel()
  await expect(panel.getByRole('region', { name: 'box' })).toContainText('Memory unknown')
  await app.page.keyboard.press('Escape')
  await app.shortcut('Digit1')
  await app.settled()
  for (const terminal of [doomed, remote]) {
    await terminal.node.getByRole('button', { name: 'Close terminal' }).click()
    const question = app.page.getByRole('alertdialog')
    await expect(question).toContainText('its host cannot be asked')
    await question.getByRole('button', { name: 'Close terminal' }).click()
    await expect.poll(async () => (await terminal.session()).state).toBe('exited')
  }
  await app.shortcut('Z')
  await remote.expectState('unknown')
  await remote.focus()
  await app.command('Maximi')
  await expect.poll(async () => (await remote.session()).cols).toBeGreaterThan(80)
  await expect(app.page.getByText('Its programs will be ended the next time')).toBeVisible()
  expect(isAlive(pid!)).toBe(true)

  sshd.cut()
  sshd.restore()
  await remote.expectState('idle', LINK_MS)
  await remote.expectText(/flood-over\nbox\$$/)
  const width = () => Number(sshd.tmux('display', '-p', '-t', `=${remote.id}:`, '#{pane_width}'))
  await expect.poll(width).toBeGreaterThan(80)
  await expect.poll(() => isAlive(pid!)).toBe(false)
  expect(sshd.tmux('list-clients').trim().split('\n')).toHaveLength(1)
})

test("the CLI's remote session appears in the app, and the memory panel ends it", async ({ app, sshd }) => {
  await app.open()
  const { id, pid } = await app.cli('run', '--host', sshd.address, '--name', 'far', '--', 'cat')
  await app.terminal(id).expectState('waiting')
  const section = (await app.openMemoryPanel()).getByRole('region', { name: sshd.address })
  const row = section.getByRole('row').filter({ hasText: 'far' })
  await expect(row).toContainText(/\d MB/)
  await row.getByRole('button', { name: 'End session' }).click()
  await app.page.getByRole('alertdialog').getByRole('button', { name: 'End session' }).click()
  await expect.poll(() => isAlive(pid)).toBe(false)
  expect(sshd.logins()).toBe(1)
})

test.describe('with a new host and a locked key', () => {
  const passphrase = `open "sesame" $é'`
  test.use({ login: { isTrusted: false, passphrase } })

  test("ssh's questions are asked in the app, and no answer is stored", async ({ app, sshd, sandbox }) => {
    await app.open()
    const { page } = app
    await askForRemote(app, '-oProxyCommand=id')
    await expect(page.getByText('is not a host. Give a name')).toBeVisible()

    await app.command('Set default host')
    await chooseHost(app, 'Default host', 'box')
    const trust = page.getByRole('dialog', { name: 'Trust box?' })
    await page.getByRole('button', { name: 'New terminal' }).click()
    const fingerprint = execFileSync('ssh-keygen', ['-lf', sshd.file('host-key.pub')], { encoding: 'utf8' })
    await expect(trust).toContainText(fingerprint.split(' ')[1]!)
    async function expectAccessible() {
      for (const theme of ['dark', 'light']) {
        sandbox.writeSettings({ theme })
        await expect(page.locator('html')).toHaveAttribute('data-theme', theme)
        expect(await seriousViolations(app)).toEqual([])
      }
    }
    await expectAccessible()
    await trust.getByRole('button', { name: 'Cancel' }).click()
    await expect(page.getByText('The login to box was cancelled')).toBeVisible()
    expect(readFileSync(sshd.file('known_hosts'), 'utf8')).toBe('')

    async function unlock(text: string) {
      await page.getByLabel(/Enter passphrase for key/).fill(text)
      await page.keyboard.press('Enter')
    }
    const remote = await app.newTerminal(async () => {
      await page.getByRole('button', { name: 'New terminal' }).click()
      await trust.getByRole('button', { name: 'Trust and connect' }).click()
      await page.getByLabel(/Enter passphrase for key/).waitFor()
      await expectAccessible()
      await unlock('wrong')
      await unlock(passphrase)
    })
    await remote.expectText('box$')

    sshd.cut()
    sshd.restore()
    await expect(remote.node).toContainText('Not connected to box')
    await remote.node.getByRole('button', { name: 'Connect' }).click()
    await unlock(passphrase)
    await remote.expectState('idle')
    const holders = () =>
      execFileSync('grep', ['-rlF', '-D', 'skip', 'sesame', sandbox.root], { encoding: 'utf8' })
    expect(holders).toThrow(expect.objectContaining({ stdout: '' }))
  })
})
