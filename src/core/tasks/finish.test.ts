import { chmodSync, existsSync, mkdirSync, statSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { test } from '../testing/fixtures'
import { taskRig } from '../testing/tasks'

test('the counts cover commits, edits and untracked files, and reading them leaves the index alone', async ({
  installation,
  sandbox,
}) => {
  const { repo, start, tasks } = taskRig(installation, sandbox)
  const { id, work } = await start()
  work.commit({ 'c.txt': '1\n2\n' })
  work.write({ 'a.txt': 'one\n2\nthree\n', 'new/é "d".txt': 'd\n', '.env': 'ignored\n' })
  repo.commit({ 'later.txt': 'only in the base\n' })
  utimesSync(join(work.path, 'b.txt'), 1, 1)
  const index = work.git('rev-parse', '--path-format=absolute', '--git-path', 'index')
  const before = statSync(index)
  // An agent's own git is at work.
  writeFileSync(`${index}.lock`, '')

  expect(await tasks.describe(id)).toMatchObject({ files: 3, added: 4, removed: 1, problem: null })
  expect((await tasks.diff(id, ['a.txt'])).patch).toMatch(
    /^diff --git a\/a.txt b\/a.txt\n.*-two\n\+2\n three\n$/s,
  )
  expect(await tasks.merge(id, { isTrial: true })).toMatchObject({ outcome: 'merged', committed: true })
  expect(statSync(index)).toMatchObject({ ino: before.ino, mtimeMs: before.mtimeMs })
})

test('a merge takes the uncommitted work along, and leaves the user’s own as it is', async ({
  installation,
  sandbox,
}) => {
  const { repo, start, tasks } = taskRig(installation, sandbox)
  const { id, work } = await start()
  work.write({ 'a.txt': 'ONE\ntwo\nthree\n', 'c.txt': 'c\n' })
  repo.commit({ 'a.txt': 'one\ntwo\nTHREE\n' })
  repo.write({ 'b.txt': 'mine\n' })

  expect(await tasks.merge(id, { message: '# $(x) "y"' })).toEqual({
    outcome: 'merged',
    into: 'main',
    conflicts: [],
    committed: true,
  })
  expect([repo.read('a.txt'), repo.read('c.txt'), repo.git('status', '--porcelain')]).toEqual([
    'ONE\ntwo\nTHREE\n',
    'c\n',
    ' M b.txt',
  ])
  expect(repo.git('log', '-1', '--format=%s', 'main^2')).toBe('# $(x) "y"')
  expect((await tasks.merge(id)).outcome).toBe('nothing-to-merge')
  await tasks.remove(id)
})

test('a squash is one commit, also into a branch that is not checked out, and the task can go on', async ({
  installation,
  sandbox,
}) => {
  const { repo, start, tasks } = taskRig(installation, sandbox)
  const { id, work } = await start()
  repo.git('switch', '--quiet', '-c', 'other')
  work.commit({ 'b.txt': '1\n' })
  work.commit({ 'b.txt': '2\n' })
  await tasks.merge(id, { squash: true })
  expect((await tasks.describe(id)).files).toBe(0)
  work.write({ 'b.txt': '3\n' })
  await tasks.merge(id, { squash: true, message: 'Again' })
  expect([
    repo.git('log', '--format=%s', 'main'),
    repo.git('show', 'main:b.txt'),
    repo.read('b.txt'),
  ]).toEqual(['Again\nfix\nFirst', '3', 'b\n'])
})

test('conflicts, and work that is in the way, stop a merge or an update before anything is touched', async ({
  installation,
  sandbox,
}) => {
  const { repo, start, tasks } = taskRig(installation, sandbox)
  const { id, work } = await start()
  const expectUntouched = async (act: () => Promise<unknown>) => {
    const before = [repo.state(), work.state()]
    await act()
    expect([repo.state(), work.state()]).toEqual(before)
  }
  work.write({ 'b.txt': 'theirs\n', 'c.txt': 'c\n' })
  for (const name of ['b.txt', 'c.txt']) {
    repo.write({ [name]: 'unsaved\n' })
    await expectUntouched(() =>
      expect(tasks.merge(id)).rejects.toThrow(new RegExp(`uncommitted work in the way: .*${name}`)),
    )
  }
  repo.commit({ 'c.txt': 'c\n' })
  for (const act of [() => tasks.merge(id), () => tasks.update(id)])
    await expectUntouched(async () =>
      expect(await act()).toMatchObject({ outcome: 'conflicts', conflicts: ['b.txt'] }),
    )

  work.write({ 'b.txt': 'b\n' })
  await expectUntouched(() => expect(tasks.update(id)).rejects.toThrow('in the way: c.txt'))
  expect([await tasks.commit(id), await tasks.commit(id)]).toEqual([true, false])
  work.write({ 'a.txt': 'not committed\n' })
  expect((await tasks.update(id)).outcome).toBe('merged')
  expect([work.read('b.txt'), work.read('a.txt')]).toEqual(['unsaved\n', 'not committed\n'])

  // A file that git ignores in the user's checkout is work too.
  work.write({ '.env': 'theirs' })
  work.git('add', '--force', '.env')
  await tasks.commit(id)
  repo.write({ '.env': 'mine' })
  await expectUntouched(() => expect(tasks.merge(id)).rejects.toThrow('.env'))
  expect(repo.read('.env')).toBe('mine')
})

test('a task is pushed, and gh is asked for a pull request', async ({ installation, sandbox }) => {
  const bin = join(sandbox.home, 'bin')
  mkdirSync(bin)
  sandbox.env.PATH = `${bin}:${sandbox.env.PATH}`
  writeFileSync(join(bin, 'gh'), '#!/bin/sh\nexit 127')
  chmodSync(join(bin, 'gh'), 0o755)
  const { repo, start, tasks } = taskRig(installation, sandbox)
  const { id, work } = await start()
  work.commit({ 'c.txt': 'c\n' })
  await expect(tasks.push(id)).rejects.toThrow('no remote')
  const remote = join(sandbox.home, 'remote.git')
  repo.git('init', '--quiet', '--bare', remote)
  repo.git('remote', 'add', 'origin', remote)
  await expect(tasks.openPullRequest(id)).rejects.toThrow('needs gh')
  expect(existsSync(join(remote, 'refs/heads/fix'))).toBe(false)

  writeFileSync(join(bin, 'gh'), '#!/bin/sh\necho "https://example.com/pull/1 $*"')
  expect(await tasks.openPullRequest(id)).toBe(
    'https://example.com/pull/1 pr create --fill --head=fix --base=main',
  )
  expect(repo.git('ls-remote', 'origin')).toBe(`${work.git('rev-parse', 'HEAD')}\trefs/heads/fix`)
})
