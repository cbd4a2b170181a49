import { once } from 'node:events'
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { installScriptedAgent } from '../testing/agents/install-scripted'
import { spawnCli } from '../testing/cli'
import { screenOf, test } from '../testing/fixtures'
import { createRepository, folderAt } from '../testing/repository'
import { BASH, FISH, writeHomeFile, ZSH } from '../testing/shells'
import { taskRig } from '../testing/tasks'

test('a task has a branch, a worktree, the listed ignored files and a port of its own', async ({
  installation,
  sandbox,
}) => {
  const { repo, start, sessions } = taskRig(installation, sandbox)
  repo.write({
    'tundra.json': '\ufeff{\r\n  // secrets\r\n  "copy": [".env*"],\r\n}',
    '.worktreeinclude': 'build/keep.txt\r\n../outside\r\n',
    '.env': 'KEY=1',
    'api/.env.local': 'KEY=2',
    'build/keep.txt': 'kept',
    'build/.env': 'no',
    '../outside': 'no',
  })
  symlinkSync('/etc/hostname', join(repo.path, '.env.link'))
  const before = repo.git('status', '--porcelain')
  const [first, second] = await Promise.all([start('feature/a$(b);c'), start('other')])

  expect(first).toMatchObject({
    branch: 'feature/a$(b);c',
    base: 'main',
    repo: repo.path,
    files: 0,
    setup: 'none',
  })
  expect(first.worktree.startsWith(repo.path)).toBe(false)
  expect(repo.git('status', '--porcelain')).toBe(before)
  expect(first.work.git('ls-files', '--others').split('\n')).toEqual([
    '.env',
    'api/.env.local',
    'build/keep.txt',
  ])
  expect(Math.abs(first.port - second.port)).toBeGreaterThanOrEqual(10)

  // Another terminal in the worktree joins the task, and has its port after the tmux server has gone too.
  const { id } = await sessions.create({ cwd: join(first.worktree, 'api') })
  expect(sessions.record(id)?.task).toBe(first.id)
  sandbox.tmux('kill-server')
  await expect.poll(async () => (await sessions.describe(id)).summary.state).not.toMatch(/idle|running/)
  await sessions.reopen(id)
  await sessions.send(id, 'echo "port=$PORT task=$TUNDRA_TASK"\r')
  await expect.poll(() => screenOf(sandbox, id)).toContain(`port=${first.port} task=feature/a$(b);c`)
})

test.for([BASH, ZSH, FISH])(
  'in $name, the agent starts after the set-up, with its prompt as text',
  async (shell, { installation, sandbox }) => {
    const agent = installScriptedAgent(sandbox)
    if (shell !== BASH) writeHomeFile(sandbox, shell.rcFile, `${shell.preamble}\n${agent.path}\n`)
    sandbox.writeSettings({ shell: shell.shell })
    const { repo, start, approve, sessions, tasks } = taskRig(installation, sandbox)
    repo.write({
      'tundra.json': JSON.stringify({ setup: 'test ! -e ~/starts && echo "it\'s $PORT" >ready' }),
    })
    await approve()
    const prompt = '--help $(touch hacked) `touch hacked` "a" \'b\' \\n !! é\nsecond line'
    const { session, work, port, id } = await start('fix', {
      agents: [String.raw`claude --name 'a\b $HOME' --model "it's"`],
      prompt,
    })

    await expect.poll(() => agent.starts()).toHaveLength(1)
    expect(agent.starts()[0]!.args.slice(2)).toEqual([
      '--name',
      String.raw`a\b $HOME`,
      '--model',
      "it's",
      '--',
      prompt,
    ])
    expect(work.read('ready')).toBe(`it's ${port}\n`)
    expect(await tasks.describe(id)).toMatchObject({ setup: 'done', files: 1 })

    // It hibernates as any other does, and its prompt is not sent again.
    await expect.poll(async () => (await sessions.describe(session)).summary.agent?.status).toBe('done')
    await sessions.reclaim(session, { action: 'hibernate', reason: 'test' })
    await tasks.tell(id, 'one\x1b[201~\r\ntwo\x03')
    const { conversationId } = (await sessions.describe(session)).summary.agent!
    await expect.poll(() => agent.chat(conversationId)).toEqual([...prompt.split('\n'), 'one[201~', 'two'])
  },
)

test('a repository’s commands run only in the words that were approved', async ({
  installation,
  sandbox,
}) => {
  const agent = installScriptedAgent(sandbox)
  const { repo, start, approve, tasks } = taskRig(installation, sandbox)
  repo.write({ 'tundra.json': '{ "setup": "touch ~/ran; exit 3" }' })
  const unapproved = await start('a', { agents: ['claude'] })
  await expect.poll(() => agent.starts()).toHaveLength(1)
  expect([unapproved.setup, existsSync(join(sandbox.home, 'ran'))]).toEqual(['unapproved', false])

  await approve()
  const failing = await start('b', { agents: ['claude'] })
  await expect.poll(() => tasks.setupOf(failing.id)).toBe('failed')
  await expect.poll(() => screenOf(sandbox, failing.session)).toMatch(/Set-up failed with exit code 3.*\n\$$/)
  expect(agent.starts()).toHaveLength(1)

  repo.write({ 'tundra.json': '{ "setup": "touch ~/ran;  exit 3" }' })
  expect((await start('c')).setup).toBe('unapproved')
})

test('one prompt goes to several agents, each in a task of its own', async ({ installation, sandbox }) => {
  const agent = installScriptedAgent(sandbox)
  sandbox.writeSettings({
    customAgents: [{ command: 'mybot --session {id}', resume: 'mybot --resume {id}' }],
  })
  const { tasks, place } = taskRig(installation, sandbox)
  await tasks.create(place, { name: 'fix', agents: ['claude', 'mybot', 'claude -x'], prompt: 'update' })
  expect((await tasks.list(place)).map(({ name }) => name)).toEqual([
    'fix-claude',
    'fix-mybot',
    'fix-claude-2',
  ])
  await expect
    .poll(() => agent.starts().map(({ args }) => args.at(-1)))
    .toEqual(['update ', 'update ', 'update '])
  expect(new Set(agent.starts().map(({ cwd }) => cwd)).size).toBe(3)
})

test('bad input is refused with its cause, and leaves nothing', async ({ installation, sandbox }) => {
  const { repo, start, tasks, sessions } = taskRig(installation, sandbox)
  await start('taken')
  repo.git('branch', 'mine/one')
  const before = repo.state()
  const inFolder = (folder: string) => tasks.create({ host: 'local', folder }, { name: 'x' })

  await expect(inFolder(sandbox.home)).rejects.toThrow(/home is not a git repository$/)
  await expect(inFolder('~/nowhere')).rejects.toThrow('There is no folder')
  await expect(inFolder(createRepository(sandbox, {}, join(sandbox.home, 'empty')).path)).rejects.toThrow(
    'has no commits yet',
  )
  await expect(start('taken')).rejects.toThrow('A task named "taken" already exists')
  await expect(start('main')).rejects.toThrow('A branch named "main" already exists')
  await expect(start('mine')).rejects.toThrow('beside the existing "mine/one"')
  for (const name of ['a b', '-f', 'a..b', '@{-1}', 'HEAD', 'x.lock', 'a\nb'])
    await expect(start(name)).rejects.toThrow('git refuses')
  await expect(start('x'.repeat(101))).rejects.toThrow('at most 100 characters')
  await expect(start('x', { base: '--all' })).rejects.toThrow('no branch, tag or commit named "--all"')
  await expect(start('x', { agents: ['rm -rf'] })).rejects.toThrow('"rm" is not an agent')
  await expect(start('x', { prompt: 'ls' })).rejects.toThrow('A prompt needs an agent')
  for (const [text, cause] of [
    ['{\n"setup": }', 'on line 2'],
    ['{"copy": ".env"}', 'copy: '],
    ['{"setup": "a\\u001b[2K"}', 'control characters'],
  ]) {
    repo.write({ 'tundra.json': text! })
    await expect(start('x')).rejects.toThrow(new RegExp(`tundra.json cannot be used: .*${cause}`))
  }
  rmSync(join(repo.path, 'tundra.json'))
  repo.write({ '.git/hooks/post-checkout': '#!/bin/sh\necho no room >&2; exit 1' })
  chmodSync(join(repo.path, '.git/hooks/post-checkout'), 0o755)
  await expect(start('x')).rejects.toThrow('no room')

  expect(repo.state()).toEqual(before)
  expect(readdirSync(join(sandbox.dataDir, 'tasks'))).toHaveLength(1)
  expect(await sessions.records()).toHaveLength(1)
})

test('a task that is killed while it is being made is undone by the next command', async ({
  installation,
  sandbox,
}) => {
  const { repo, tasks, place } = taskRig(installation, sandbox)
  const before = repo.state()
  repo.write({ '.git/hooks/post-checkout': '#!/bin/sh\npwd >~/halfway; exec sleep 60' })
  chmodSync(join(repo.path, '.git/hooks/post-checkout'), 0o755)
  const cli = spawnCli(sandbox, ['task', 'new', 'fix', '--repo', repo.path])
  const halfway = join(sandbox.home, 'halfway')
  await expect.poll(() => existsSync(halfway) && readFileSync(halfway, 'utf8')).toMatch(/fix\n$/)
  // While its maker lives, it is neither listed nor touched.
  expect([await tasks.list(place), repo.git('branch', '--list', 'fix')]).toEqual([[], '+ fix'])
  process.kill(-cli.pid!, 'SIGKILL')
  await once(cli, 'exit')

  expect(await tasks.list(place)).toEqual([])
  expect([repo.state(), tasks.records(), existsSync(readFileSync(halfway, 'utf8').trim())]).toEqual([
    before,
    [],
    false,
  ])
})

test('a worktree made elsewhere is adopted with its terminals, and keeps its branch', async ({
  installation,
  sandbox,
}) => {
  const { repo, tasks, place, sessions } = taskRig(installation, sandbox)
  const work = folderAt(sandbox, join(sandbox.home, 'elsewhere'))
  repo.git('worktree', 'add', '-b', 'mine', work.path)
  work.commit({ 'c.txt': 'c\n' })
  const shell = await sessions.create({ cwd: work.path })
  expect((await tasks.repository(place)).adoptable).toEqual([{ worktree: work.path, branch: 'mine' }])
  await expect(tasks.adopt(place)).rejects.toThrow('the repository’s own checkout')

  const id = await tasks.adopt({ host: 'local', folder: work.path })
  expect(await tasks.describe(id)).toMatchObject({
    name: 'mine',
    base: 'main',
    files: 1,
    sessions: [shell.id],
  })
  await expect(tasks.adopt({ host: 'local', folder: work.path })).rejects.toThrow(
    'is the task "mine" already',
  )
  await tasks.remove(id, { force: true })
  expect([existsSync(work.path), repo.git('branch', '--list', 'mine')]).toEqual([false, '  mine'])
  await tasks.restore(id)
  expect(await tasks.describe(id)).toMatchObject({ name: 'mine', worktree: work.path, files: 1 })
})
