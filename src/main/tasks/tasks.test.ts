import { randomUUID } from 'node:crypto'
import { chmodSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, vi } from 'vitest'
import { installScriptedAgent } from '../../core/testing/agents/install-scripted'
import { runCli } from '../../core/testing/cli'
import { test } from '../../core/testing/fixtures'
import { createRepository, folderAt } from '../../core/testing/repository'
import { installFixture } from '../../core/testing/stored'
import { contains, overlaps } from '../../shared/geometry'
import { anchorAt } from '../../shared/review'
import { connectClient, startService } from '../testing/test-client'

test('each kind of file gets a sensible row, in any repository', async ({ installation, sandbox }) => {
  const moved = 'a line that stays\n'.repeat(5)
  const repo = createRepository(sandbox, {
    'old.txt': moved,
    'gone.txt': 'gone\n',
    'crlf.txt': 'a\n',
    'run.sh': 'x\n',
    '../secret': 'SECRET',
  })
  repo.git('switch', '--quiet', '-c', 'feature')
  repo.commit({ 'committed.txt': 'c\n' })
  renameSync(join(repo.path, 'old.txt'), join(repo.path, 'new.txt'))
  rmSync(join(repo.path, 'gone.txt'))
  chmodSync(join(repo.path, 'run.sh'), 0o755)
  symlinkSync('../secret', join(repo.path, 'link'))
  writeFileSync(Buffer.concat([Buffer.from(`${repo.path}/caf`), Buffer.from([0xe9])]), 'x\n')
  createRepository(sandbox, {}, join(repo.path, 'no commits'))
  createRepository(sandbox, { x: 'x' }, join(repo.path, 'inner'))
  repo.write({
    'image.png': Buffer.from([1, 0, 2]),
    'huge.txt': 'line\n'.repeat(300_000),
    'latin.txt': Buffer.from('caf\xe9\n', 'latin1'),
    'crlf.txt': 'a\r\n',
    'deep/two\nlines': '\ufeffx\n',
  })
  const { reviews } = connectClient(await startService(installation)).tundra
  const place = await reviews.find({ folder: join(repo.path, 'deep') })
  const changes = (await reviews.changes(place, null))!
  expect(changes).toMatchObject({ branch: 'feature', base: 'main' })
  const rows = changes.listed.map(async ({ path, oldPath, status, added }) => {
    const { text, note } = await reviews.file(place, path)
    return [path, [oldPath ?? status, added, text?.after ?? null, note]] as const
  })
  expect(Object.fromEntries(await Promise.all(rows))).toEqual({
    'committed.txt': ['added', 1, 'c\n', null],
    'new.txt': ['old.txt', 0, moved, null],
    'gone.txt': ['deleted', 0, '', null],
    'run.sh': ['modified', 0, 'x\n', 'Its mode has changed.'],
    link: ['added', 1, '../secret', 'A symbolic link.'],
    'caf\ufffd': ['added', 1, null, expect.stringContaining('name is not UTF-8')],
    inner: ['added', 1, null, expect.stringContaining('repository of its own')],
    'image.png': ['added', 0, null, 'A binary file of 3 bytes.'],
    'huge.txt': ['added', 300_000, null, expect.stringContaining('too large to show')],
    'latin.txt': ['added', 1, 'caf\ufffd\n', expect.stringContaining('not UTF-8')],
    'crlf.txt': ['modified', 1, 'a\r\n', 'Only its line endings have changed.'],
    'deep/two\nlines': ['added', 1, 'x\n', null],
  })
  await expect(reviews.file(place, '../secret')).rejects.toThrow('not among the changes')
  expect(await reviews.changes(place, changes.stamp)).toBeNull()
  repo.write({ 'committed.txt': 'd\n' })
  expect(await reviews.changes(place, changes.stamp)).not.toBeNull()
  await expect(reviews.find({ folder: sandbox.home })).rejects.toThrow('is not a git repository')
})

test('comments outlast edits and a restart, and go as one message, never into a question', async ({
  installation,
  sandbox,
}) => {
  const agent = installScriptedAgent(sandbox)
  sandbox.writeSettings({ outputLogEnabled: false })
  const repo = createRepository(sandbox)
  const first = await startService(installation)
  let { tundra } = connectClient(first)
  const [id] = await tundra.tasks.create(
    { folder: repo.path },
    { name: 'fix', agents: ['claude'], prompt: 'permit it' },
  )
  const {
    worktree,
    sessions: [session = ''],
  } = await tundra.tasks.describe(id!)
  const [work, place] = [folderAt(sandbox, worktree), { host: 'local', folder: worktree }]
  const lines = ['one', 'two', 'three', 'four']
  work.write({ 'a.txt': lines.join('\n') })
  for (const [line, text] of [
    [4, 'Drop $(this)\x1b[201~'],
    [2, 'Why?'],
  ] as const)
    await tundra.reviews.saveComment(place, {
      ...anchorAt(lines, line),
      id: randomUUID(),
      path: 'a.txt',
      text,
    })
  await first.dispose()

  const service = await startService(installation)
  ;({ tundra } = connectClient(service))
  work.write({ 'a.txt': 'zero\none\nTWO\nthree\nfour' })
  const dialog = { lines: ['Bash command', 'rm -r build', 'Do you want to proceed?'], choices: ['Yes', 'No'] }
  await expect
    .poll(() => tundra.attention.list())
    .toMatchObject([{ id: session, text: expect.stringContaining('rm -r build'), dialog }])
  await expect(tundra.reviews.send(place, session)).rejects.toThrow('is asking something')
  await expect(tundra.agents.answer(session, { ...dialog, lines: ['ls'] }, 0)).rejects.toThrow(
    'no longer asks that',
  )
  await tundra.agents.answer(session, dialog, 1)
  await expect.poll(() => tundra.attention.list()).toMatchObject([{ kind: 'agent-done' }])
  await expect(tundra.agents.answer(session, dialog, 0)).rejects.toThrow('no longer asks that')

  await tundra.sessions.send(session, 'draft')
  await expect.poll(() => sandbox.tmux('capture-pane', '-p', '-t', `=${session}:`)).toContain('draft')
  await expect(tundra.reviews.send(place, session)).rejects.toThrow('has a draft')
  await tundra.sessions.send(session, '\x7f'.repeat(5))
  const { conversationId } = service.sessions.monitor.require(session).summary.agent!
  await tundra.sessions.sleep(session)
  expect(await tundra.reviews.send(place, session)).toBe(2)
  await expect
    .poll(() => agent.chat(conversationId).join('\n'))
    .toBe(
      'permit it\nchose 2\nPlease address these review comments.\n\na.txt:3 (this line has changed since)\n> two\nWhy?\n\na.txt:5\n> four\nDrop $(this)[201~',
    )
  expect((await tundra.reviews.notes(place)).comments).toEqual([])

  // What it last said is listed, and is left out of what is stored.
  await tundra.agents.tell(session, 'say and work')
  await expect.poll(() => service.sessions.monitor.require(session).summary.agent?.status).toBe('working')
  await tundra.sessions.send(session, '\x1b')
  await expect
    .poll(() => tundra.attention.list())
    .toMatchObject([{ kind: 'agent-done', text: 'I have renamed the module.' }])
  expect(service.attention.kept.news).toMatchObject([{ text: 'Done' }])
  expect(readFileSync(join(sandbox.dataDir, 'sessions', session, 'agent-events-v1'), 'utf8')).not.toMatch(
    /build|renamed/,
  )
})

test('a question that comes before an agent reports anything is listed, and can be answered', async ({
  installation,
  sandbox,
}) => {
  const agent = installScriptedAgent(sandbox)
  agent.make('wary')
  const { tundra } = connectClient(await startService(installation))
  await tundra.tasks.create(
    { folder: createRepository(sandbox).path },
    { name: 'fix', agents: ['claude'], prompt: 'go' },
  )
  await expect
    .poll(() => tundra.attention.list())
    .toMatchObject([{ kind: 'agent-asks', text: 'Do you trust this folder?' }])
  const [item] = await tundra.attention.list()
  await expect(tundra.agents.tell(item!.id, 'hello')).rejects.toThrow('is asking something')
  await tundra.agents.answer(item!.id, item!.dialog!, 0)
  await expect.poll(() => sandbox.tmux('capture-pane', '-p', '-t', `=${item!.id}:`)).toContain('answered go')
})

test('a task that a command makes gets a group, which holds its terminals and goes with it', async ({
  installation,
  sandbox,
}) => {
  const repo = createRepository(sandbox)
  const server = 'python3 -m http.server --bind 127.0.0.1 0'
  repo.write({
    'tundra.json': JSON.stringify({ terminals: [{ name: 'web', command: server, onDemand: false }] }),
  })
  repo.commit({})
  const { tundra, followLayout } = connectClient(await startService(installation))
  const layout = await followLayout()
  const task = async (...args: string[]) =>
    JSON.parse((await runCli(sandbox, ['task', ...args, '--json', '--repo', repo.path])).stdout)
  const [a, b] = [await task('new', 'a'), await task('new', 'b')]
  await expect
    .poll(() => Object.keys(layout().nodes).sort())
    .toEqual([a.id, b.id, ...a.sessions, ...b.sessions].sort((x, y) => (x < y ? -1 : 1)))

  const place = { folder: a.worktree }
  await expect(tundra.tasks.openTerminals(place)).rejects.toThrow('have not been approved')
  await tundra.tasks.approve((await tundra.tasks.project({ folder: repo.path })).fingerprint)
  const [web = ''] = await tundra.tasks.openTerminals(place)
  expect(await tundra.tasks.openTerminals(place)).toEqual([])
  await expect.poll(async () => (await tundra.captions.read([web]))[web]?.ports).toHaveLength(1)
  const { nodes } = layout()
  expect([...a.sessions, web].map((id) => contains(nodes[a.id]!, nodes[id]!))).toEqual([true, true])
  expect(overlaps(nodes[a.id]!, nodes[b.id]!)).toBe(false)

  await tundra.attention.notify(web, 'Listening')
  await task('rm', 'a')
  await expect.poll(() => tundra.attention.list()).toEqual([])
  await expect.poll(() => new Set(Object.keys(layout().nodes))).toEqual(new Set([b.id, ...b.sessions]))
  await task('restore', 'a')
  await expect.poll(() => [a.id, web].map((id) => id in layout().nodes)).toEqual([true, true])
})

test('tasks, notes, a review, approvals and devices stored in format 1 open whole', async ({
  installation,
  sandbox,
}) => {
  installFixture(sandbox, 'v1-tasks', sandbox.dataDir)
  const stored = (name: string) => JSON.parse(readFileSync(join(sandbox.dataDir, name), 'utf8'))
  const [{ approved }, { devices }] = [stored('approvals.json'), stored('devices.json')]
  vi.useFakeTimers({ toFake: ['Date'], now: devices[0].lastSeenAt, shouldAdvanceTime: true })
  onTestFinished(() => void vi.useRealTimers())
  const { tundra } = connectClient(await startService(installation))
  const tasks = await tundra.tasks.list()
  expect(tasks).toMatchObject([
    { name: 'widen-the-gap-codex', base: 'main', port: 21_010, removedAt: null },
    { name: 'widen-the-gap-gemini', removedAt: expect.any(String) },
  ])
  const place = { host: 'local', folder: tasks[0]!.worktree }
  expect((await tundra.workspaces.load()).workspaces[0]!.nodes).toMatchObject([
    { id: tasks[0]!.id },
    { kind: 'review', ...place },
  ])
  expect(await tundra.reviews.notes(place)).toMatchObject({
    comments: [{ line: 22, text: 'Use 30.' }],
    viewed: [{ path: 'src/placing.ts' }],
  })
  expect(await tundra.devices.list()).toMatchObject([{ name: 'Chrome on Linux', readOnly: false }])
  await tundra.tasks.approve('0'.repeat(64))
  expect(stored('approvals.json').approved).toEqual([...approved, '0'.repeat(64)])
})
