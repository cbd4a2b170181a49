import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { withService } from '../../core/service/start-watcher'
import { cliJson, runCli } from '../../core/testing/cli'
import { screenOf, test } from '../../core/testing/fixtures'
import { connectClient, startService } from '../testing/test-client'

const PATIENCE = { timeout: 20_000 }

test('a title follows its program, goes when that ends, and outlasts a reboot', async ({
  installation,
  sandbox,
}) => {
  const service = await startService(installation)
  const { sessions } = service
  const { tundra } = connectClient(service)
  const { id } = await tundra.sessions.create({ placed: true, cwd: sandbox.home })
  const seen = () => sessions.monitor.get(id)?.summary
  await expect.poll(seen, PATIENCE).toMatchObject({ state: 'idle', name: 'bash · ~', title: null })

  const line = String.raw`printf '\e]0;✳ Implement auth\a'; sleep 600`
  await sessions.send(id, `${line}\r`)
  await expect.poll(seen, PATIENCE).toMatchObject({ name: 'sleep · ~', title: 'Implement auth' })
  await sessions.send(id, '\x03')
  await expect.poll(seen, PATIENCE).toMatchObject({ state: 'idle', title: null })

  await sessions.send(id, `${line}\r`)
  const saved = () => installation.local.readFiles([join(sessions.monitor.require(id).dir, 'last-run')])
  await expect.poll(async () => (await saved())[0], PATIENCE).toMatch(/ 2\0sleep\0Implement auth$/)
  await service.dispose()
  const unseen = await cliJson(sandbox, ['run'])
  await cliJson(sandbox, ['send', unseen.id, 'cd / && tail -f /dev/null'])
  await expect.poll(async () => (await cliJson(sandbox, ['ls']))[1].name, PATIENCE).toBe('tail · /')

  await installation.local.signal(sandbox.processes(), 'SIGKILL')
  await expect
    .poll(() => cliJson(sandbox, ['ls']), PATIENCE)
    .toMatchObject([
      { state: 'asleep', name: 'sleep · ~', title: 'Implement auth' },
      { state: 'asleep', name: 'tail · ~', title: null },
    ])
})

test('notifications reach the list with their text, with no window and from the CLI', async ({
  installation,
  sandbox,
}) => {
  const service = await startService(installation)
  const { sessions, attention } = service
  const { id } = await sessions.create({})
  const texts = () => attention.items.map(({ text }) => text)
  connectClient(service)
  await sessions.send(id, String.raw`printf '\e]777;notify;CI;<b>green</b>\a\e]9;4;1;50\a'` + '\r')
  await expect.poll(texts, PATIENCE).toEqual(['CI: <b>green</b>'])
  await sessions.send(id, String.raw`printf '\e]9;May I?\a'; read -p 'Go on? '` + '\r')
  await expect.poll(texts, PATIENCE).toEqual(['Go on? · May I?'])
  await sessions.send(id, '\r')
  await service.dispose()

  const inside = { env: { TUNDRA_SESSION: id } }
  expect(await cliJson(sandbox, ['notify', 'Build\ndone', '$(id)'], inside)).toEqual({
    id,
    text: 'Build done $(id)',
  })
  const listed = await withService(installation, (watcher) => watcher.call('attention.list'))
  expect(listed).toMatchObject([{ id, kind: 'message', text: 'Build done $(id)' }])
  expect((await runCli(sandbox, ['notify', 'hello'])).stderr).toContain('only inside a Tundra terminal')
  expect((await runCli(sandbox, ['notify', ' '], inside)).stderr).toContain('cannot be empty')
})

test('an editor, a pager and a REPL ask nothing, whatever they show', async ({ installation, sandbox }) => {
  const service = await startService(installation)
  const { sessions, attention } = service
  connectClient(service)
  writeFileSync(join(sandbox.home, 'menu'), '? Pick a framework\n❯ React\nGo on?\n')
  const cases = [
    { command: ['vim', '-u', 'NONE', 'menu'], shows: 'React', keys: '?React?', next: '?React?' },
    { command: ['less', 'menu'], shows: 'React', keys: '', next: 'Go on?' },
    { command: ['python3', '-q'], shows: '>>>', keys: 'if 1:\r  if 2:', next: 'if 2:' },
  ]
  for (const { command, shows, keys, next } of cases) {
    const { id } = await sessions.create({ command, cwd: sandbox.home })
    await expect.poll(() => screenOf(sandbox, id), PATIENCE).toContain(shows)
    if (keys) await sessions.send(id, keys)
    await expect.poll(() => screenOf(sandbox, id), PATIENCE).toContain(next)
    await expect
      .poll(async () => (await sessions.describe(id)).activity, PATIENCE)
      .toMatchObject({ state: 'waiting', needsAnswer: false })
  }
  await sessions.monitor.current('local')
  expect(attention.items).toEqual([])
})
