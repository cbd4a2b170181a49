import { expect } from '../support/app'
import { test } from './small-machine'

test('a runaway is paused, resumed when there is room, and ended when a pause is not enough @heavy', async ({
  app,
  machine,
}) => {
  test.setTimeout(150_000)
  const { page } = await app.open(machine.launch).then(() => app)
  const start = async (name: string, args: string) => {
    const request = { name, command: ['python3', 'workload.py', ...args.split(' ')], placed: true }
    return app.terminal((await page.evaluate((wanted) => window.tundra.sessions.create(wanted), request)).id)
  }
  const steps = async () => (await app.ledger()).map(({ action, name }) => `${action} ${name}`).toReversed()
  const server = await start('server', 'hold 400')
  await expect
    .poll(async () => (await app.cli('read', server.id, '--offset', '-1')).lines)
    .toEqual(['holding 400'])
  const pill = page.getByRole('button', { name: /^Memory/ })
  await expect(pill).toContainText('of 1.5 GB')

  await machine.leaveRoom(0.14)
  const leak = await start('leak', 'leak 60 100 loud')
  const paused = page.getByRole('alert').filter({ hasText: 'Paused “leak”' })
  await expect(paused).toContainText(/It grew by \d+ MB in \d+ s/, { timeout: 30_000 })
  await expect(paused.getByRole('button')).toHaveText(['Resume', 'End', ''])
  await expect(page.getByRole('button', { name: '1 needs you' })).toBeVisible()

  await machine.leaveRoom(0.23)
  await expect.poll(steps, { timeout: 40_000 }).toEqual(['pause leak', 'resume leak', 'pause leak'])

  await machine.leaveRoom(0.035)
  await expect(pill).toHaveAttribute('data-pressure', 'critical')
  const ended = page.getByRole('alert').filter({ hasText: 'Ended' })
  await expect(ended).toContainText(/Ended “leak” to free \d+ MB.*pausing it was not enough/, {
    timeout: 40_000,
  })
  await expect(paused).toHaveCount(0)
  expect(machine.kernelKills()).toBe(0)
  expect((await steps()).slice(3)).toEqual(['end leak'])
  expect(await server.session()).toMatchObject({ state: 'running', paused: false })

  await machine.dropBallast()
  await ended.getByRole('button', { name: 'Start again' }).click()
  await leak.expectState('running')
})
