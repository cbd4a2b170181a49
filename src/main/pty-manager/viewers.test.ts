import { expect } from 'vitest'
import type { Installation } from '../../core/installation'
import { test } from '../../core/testing/fixtures'
import { connectClient, startService } from '../testing/test-client'

async function twoViewers(installation: Installation) {
  const service = await startService(installation)
  const [one, two] = [connectClient(service), connectClient(service)]
  const { id } = await one.tundra.sessions.create({ size: { cols: 80, rows: 24 } })
  const [first, second] = [one.watch(id), two.watch(id)]
  for (const view of [first, second]) await expect.poll(view.text).toBe('$')
  return { id, one, two, first, second }
}

test('a viewer that joins or leaves does not disturb the other, and the last one unlinks the pane', async ({
  installation,
  sandbox,
}) => {
  const { id, one, two, first } = await twoViewers(installation)
  const { snapshots } = first.seen
  two.tundra.terminal.forget(id)
  const again = two.watch(id)
  await expect.poll(again.text).toBe('$')
  two.line.close()
  one.tundra.terminal.write(id, 'echo on')
  await expect.poll(first.text).toBe('$ echo on')
  expect([first.seen.snapshots, await again.text()]).toEqual([snapshots, '$'])

  const linked = () => sandbox.tmux('display', '-p', '-t', `=${id}:`, '#{window_linked}').trim()
  expect(linked()).toBe('1')
  one.line.close()
  await expect.poll(linked).toBe('0')
})

test('a resize by one client reaches the other, and watching resizes nothing', async ({ installation }) => {
  const { id, one, first, second } = await twoViewers(installation)
  expect([first, second].map(({ terminal }) => terminal.cols)).toEqual([80, 80])
  await one.tundra.terminal.resize(id, { cols: 50, rows: 10 })
  await expect.poll(() => [first, second].map(({ terminal }) => terminal.cols)).toEqual([50, 50])
})

test('both viewers follow a terminal through its sleep and its wake', async ({ installation }) => {
  const { id, one, two, first, second } = await twoViewers(installation)
  for (const client of [one, two]) client.show(id)
  one.tundra.terminal.write(id, 'echo a$((1 + 1))\r')
  await expect.poll(second.text).toContain('a2')
  await one.tundra.sessions.sleep(id)
  two.tundra.terminal.write(id, 'echo b$((1 + 2))\r')
  for (const view of [first, second]) await expect.poll(view.text).toMatch(/a2\n.*b3/s)
})
