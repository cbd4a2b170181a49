import { chmodSync, existsSync, rmSync, symlinkSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import { expect, vi } from 'vitest'
import { readTask, writeTask } from '../git/task-records'
import { installScriptedAgent } from '../testing/agents/install-scripted'
import { test } from '../testing/fixtures'
import { createRepository, folderAt, type TestFolder } from '../testing/repository'
import { isAlive } from '../testing/sandbox'
import { taskRig } from '../testing/tasks'
import { trashOf } from './steps'

function collectGarbage(repo: TestFolder) {
  repo.git('reflog', 'expire', '--expire=now', '--all')
  repo.git('gc', '--quiet', '--prune=now')
}

test('a removed task comes back whole after git gc, with its agent’s conversation', async ({
  installation,
  sandbox,
}) => {
  const agent = installScriptedAgent(sandbox)
  const { repo, start, tasks, sessions, place } = taskRig(installation, sandbox)
  repo.git('config', 'status.showUntrackedFiles', 'no')
  const { id, work, session, port } = await start('fix', { agents: ['claude'], prompt: 'hello there' })
  await expect.poll(async () => (await sessions.describe(session)).summary.agent?.status).toBe('done')
  const { pid, agent: running } = (await sessions.describe(session)).summary
  work.commit({ 'c.txt': 'c\n', 'hidden.txt': 'old\n' })
  work.write({ 'a.txt': 'staged\n' })
  work.git('add', 'a.txt')
  work.git('update-index', '--assume-unchanged', 'hidden.txt')
  work.write({
    'a.txt': 'edited\n',
    'new/run.sh': 'x',
    '.env': 'SECRET=1',
    '.env.huge': '',
    'build/out': 'o',
    'hidden.txt': 'new\n',
  })
  truncateSync(join(work.path, '.env.huge'), 101 * 2 ** 20)
  chmodSync(join(work.path, 'new/run.sh'), 0o755)
  symlinkSync('nowhere', join(work.path, 'link'))
  rmSync(join(work.path, 'b.txt'))
  createRepository(sandbox, {}, join(work.path, 'inner')).write({ 'draft.txt': 'never committed' })
  const picture = () => [
    work.git('log', '--format=%H %D'),
    work.git('diff', '--cached'),
    work.git('status', '--porcelain', '-uall', '--', '.', ':!hidden.txt'),
  ]
  const before = picture()

  await expect(tasks.remove(id)).rejects.toThrow('has work that is not merged into main')
  expect(isAlive(pid!)).toBe(true)
  expect(await tasks.remove(id, { force: true })).toEqual([{ path: '.env.huge', bytes: 101 * 2 ** 20 }])
  expect([existsSync(work.path), isAlive(pid!), repo.git('branch'), await tasks.list(place)]).toEqual([
    false,
    false,
    '* main',
    [],
  ])
  expect(repo.git('worktree', 'list').split('\n')).toHaveLength(1)
  expect(repo.git('cat-file', '--batch-all-objects', '--batch')).not.toContain('SECRET')
  collectGarbage(repo)

  await tasks.restore(await tasks.find(place, 'fix', 'removed'))
  expect(picture()).toEqual(before)
  const names = ['a.txt', '.env', 'build/out', 'hidden.txt', 'inner/draft.txt']
  expect(names.map(work.read)).toEqual(['edited\n', 'SECRET=1', 'o', 'new\n', 'never committed'])
  expect((await tasks.diff(id, ['new'])).patch).toContain('new file mode 100755')
  expect(await tasks.describe(id)).toMatchObject({ port, sessions: [session] })
  expect(repo.git('for-each-ref', 'refs/tundra')).toBe('')
  await tasks.tell(id, 'go on')
  await expect.poll(() => agent.chat(running!.conversationId)).toEqual(['hello there', 'go on'])
})

test('commits on no branch and in a submodule are kept, and a name that was taken meanwhile is not overwritten', async ({
  installation,
  sandbox,
}) => {
  const { repo, start, tasks } = taskRig(installation, sandbox)
  const allowed = ['-c', 'protocol.file.allow=always', 'submodule']
  repo.git(
    ...allowed,
    'add',
    createRepository(sandbox, { x: 'x' }, join(sandbox.home, 'library')).path,
    'library',
  )
  repo.commit({})
  const { id, work } = await start()
  work.git(...allowed, 'update', '--init')
  const library = folderAt(sandbox, join(work.path, 'library'))
  library.git(
    '-c',
    'user.name=Test',
    '-c',
    'user.email=test@example.com',
    'commit',
    '--allow-empty',
    '-m',
    'Only here',
  )
  work.commit({ 'c.txt': 'c\n' }, 'On the branch')
  work.git('switch', '--quiet', '--detach', 'main')
  work.commit({ 'd.txt': 'd\n' }, 'On no branch')
  await tasks.remove(id, { force: true })
  collectGarbage(repo)
  const other = await start('fix')

  await tasks.restore(id)
  expect(await tasks.describe(id)).toMatchObject({
    name: 'fix-restored',
    worktree: work.path,
    port: other.port + 10,
  })
  const subjects = [
    work.git('log', '-1', '--format=%s'),
    repo.git('log', '-1', '--format=%s', 'fix-restored'),
    library.git('log', '-1', '--format=%s'),
  ]
  expect(subjects).toEqual(['On no branch', 'On the branch', 'Only here'])
  expect(repo.git('rev-parse', 'fix')).toBe(repo.git('rev-parse', 'main'))
})

test('a worktree that was deleted by hand is named as the problem, and its commits can be had back', async ({
  installation,
  sandbox,
}) => {
  const { start, tasks, repo, place } = taskRig(installation, sandbox)
  const { id, work } = await start()
  work.commit({ 'c.txt': 'c\n' })
  rmSync(work.path, { recursive: true })
  expect((await tasks.describe(id)).problem).toMatch(/has been deleted or moved/)
  for (const act of [() => tasks.diff(id), () => tasks.merge(id)])
    await expect(act()).rejects.toThrow('has been deleted')
  await expect(tasks.remove(id)).rejects.toThrow('not merged')
  await tasks.remove(id, { force: true })
  await tasks.restore(id)
  expect(work.read('c.txt')).toBe('c\n')

  // With the whole repository gone, the folder is all that is left of the work.
  rmSync(repo.path, { recursive: true })
  await tasks.remove(await tasks.find(place, 'fix'), { force: true })
  expect([work.read('c.txt'), await tasks.list(null)]).toEqual(['c\n', []])
})

test('a removal or a restore that was cut short leaves the task whole or removed', async ({
  installation,
  sandbox,
}) => {
  const { start, tasks, place, repo } = taskRig(installation, sandbox)
  const { id, work } = await start()
  work.write({ 'c.txt': 'c\n' })
  // The host fails at one step, and at the mending after it too, which is what a kill leaves.
  async function cutShort(at: (argv: string[]) => boolean, act: () => Promise<unknown>) {
    const run = installation.local.run.bind(installation.local)
    let isDead = false
    const spy = vi.spyOn(installation.local, 'run').mockImplementation((argv, options) => {
      isDead ||= at(argv)
      return isDead ? Promise.reject(new Error('cut short')) : run(argv, options)
    })
    await expect(act()).rejects.toThrow('cut short')
    spy.mockRestore()
  }
  const remove = () => tasks.remove(id, { force: true })
  await cutShort(([program]) => program === 'mv', remove)
  expect([readTask(installation, id)?.state, (await tasks.list(place)).length, work.read('c.txt')]).toEqual([
    'removing',
    1,
    'c\n',
  ])

  await cutShort((argv) => argv.includes('--force'), remove)
  expect([readTask(installation, id)?.state, await tasks.list(place), repo.git('branch')]).toEqual([
    'removing',
    [],
    '* main',
  ])
  expect([work.path, trashOf(readTask(installation, id)!)].filter(existsSync)).toEqual([])

  await cutShort(
    (argv) => argv.join().includes('read-tree'),
    () => tasks.restore(id),
  )
  expect([readTask(installation, id)?.state, await tasks.list(place), repo.git('branch')]).toEqual([
    'making',
    [],
    '* main',
  ])
  await tasks.restore(id)
  expect(work.read('c.txt')).toBe('c\n')
})

test('ignored files go after 30 days, and the rest stays', async ({ installation, sandbox }) => {
  const { start, tasks, place } = taskRig(installation, sandbox)
  const { id, work } = await start()
  work.write({ 'c.txt': 'c\n', '.env': 'KEY=1' })
  for (const [days, hasIgnored] of [
    [29, true],
    [31, false],
  ] as const) {
    await tasks.remove(id, { force: true })
    const task = readTask(installation, id)!
    await writeTask(installation, {
      ...task,
      removal: { ...task.removal!, at: Date.now() - days * 86_400_000 },
    })
    await tasks.restore(await tasks.find(place, 'fix', 'removed'))
    expect([work.read('c.txt'), existsSync(join(work.path, '.env'))]).toEqual(['c\n', hasIgnored])
  }
})
