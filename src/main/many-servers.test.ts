import { expect } from 'vitest'
import { cliJson } from '../core/testing/cli'
import { test } from '../core/testing/fixtures'
import { isAlive } from '../core/testing/sandbox'
import type { TmuxServer } from '../core/tmux/server'
import { PANES_PER_SERVER } from '../core/tmux/servers'
import { connectClient, startService } from './testing/test-client'

const pidOf = async (server: TmuxServer) => Number(await server.run([['display', '-p', '#{pid}']]))

test('terminals spill over to a second server, which crashes alone and leaves when it is empty', async ({
  installation,
  sandbox,
}) => {
  const service = await startService(installation)
  const { sessions } = service
  const client = connectClient(service)
  client.tundra.app.ready()
  const crowd = []
  while (crowd.length < PANES_PER_SERVER) crowd.push(await sessions.create({ command: ['cat'] }))
  const first = crowd[0]!.server
  expect(new Set(crowd.map(({ server }) => server))).toEqual(new Set([first]))

  const { id, server: second } = await sessions.create({ env: { STAGE: 'kept' }, placed: true })
  expect(second.socket).toBe(first.socket.replace(/\.sock$/, '_2.sock'))
  client.show(id)
  const view = client.watch(id)
  client.tundra.terminal.write(id, 'echo $STAGE-1\r')
  await expect.poll(view.text).toContain('kept-1')

  // Its sleeper's variables outlive it.
  const serverPid = await pidOf(second)
  await cliJson(sandbox, ['sleep', id])
  await expect.poll(() => isAlive(serverPid)).toBe(false)
  client.tundra.terminal.write(id, 'echo $STAGE-2\r')
  await expect.poll(view.text).toContain('kept-2')

  await expect.poll(() => second.isAttached).toBe(true)
  process.kill(await pidOf(second), 'SIGKILL')
  await expect.poll(() => client.notices.map(({ title }) => title)).toContain('The tmux server ended')
  expect(sessions.monitor.require(id).summary.state).toBe('asleep')
  expect(crowd.filter(({ record }) => !isAlive(record.pids[0]!))).toEqual([])

  await sessions.wake(id)
  await service.dispose()
  expect((await cliJson(sandbox, ['kill', '--all'])).ended).toHaveLength(PANES_PER_SERVER + 1)
  await expect.poll(() => sandbox.processes()).toEqual([])
}, 120_000)
