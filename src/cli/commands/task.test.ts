import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { expect, onTestFinished } from 'vitest'
import { installScriptedAgent } from '../../core/testing/agents/install-scripted'
import { runCli } from '../../core/testing/cli'
import { test } from '../../core/testing/fixtures'
import { createRepository, folderAt } from '../../core/testing/repository'
import { startSshd } from '../../core/testing/sshd'

test('the commands take a task on an SSH host from its set-up to a merge, a removal and back', async ({
  sandbox,
}) => {
  const sshd = await startSshd(sandbox)
  onTestFinished(() => sshd.stop())
  const repo = createRepository(sandbox, undefined, join(sshd.home, "it's here"))
  repo.write({ 'tundra.json': '{ "setup": "test -e ~/works", "copy": [".env"] }', '.env': 'KEY=1' })
  const run = (...args: string[]) =>
    runCli(sandbox, ['task', ...args, '--host', 'box', '--repo', "it's here"])
  const json = async (...args: string[]) => JSON.parse((await run(...args, '--json')).stdout)
  const name = 'a$(b);c'

  expect(await run('approve')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Set-up: test -e ~/works'),
  })
  await run('approve', '--yes')
  const made = await run('new', name, '--json')
  expect(made).toMatchObject({ code: 1, stderr: expect.stringContaining(`The set-up of "${name}" failed`) })
  const task = JSON.parse(made.stdout)
  expect(task).toMatchObject({
    name,
    repo: repo.path,
    branch: name,
    base: 'main',
    host: 'box',
    sessions: [expect.any(String)],
    files: 0,
  })
  const work = folderAt(sandbox, task.worktree)
  expect(task.worktree.startsWith(sshd.home)).toBe(true)

  work.write({ 'b.txt': 'theirs\n' })
  expect(await json('ls')).toMatchObject([{ name, files: 1, added: 1, removed: 1 }])
  expect((await run('diff', name)).stdout).toContain('-b\n+theirs\n')
  expect(await run('rm', name)).toMatchObject({ code: 1, stderr: expect.stringContaining('not merged') })
  await run('rm', name, '--force')
  expect(existsSync(work.path)).toBe(false)
  expect(await json('restore', name)).toMatchObject({ files: 1, sessions: task.sessions })
  expect(work.read('.env')).toBe('KEY=1')
  expect(await json('merge', name, '--squash')).toMatchObject({ outcome: 'merged', files: 0 })
  expect(repo.read('b.txt')).toBe('theirs\n')
})

test('through MCP, one agent directs another', async ({ sandbox }) => {
  installScriptedAgent(sandbox)
  const repo = createRepository(sandbox)
  const client = new Client({ name: 'test', version: '1' })
  const args = [resolve('bin/tundra.js'), 'mcp']
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, env: sandbox.env, cwd: repo.path }),
  )
  onTestFinished(() => client.close())
  // From here on, the client checks every result against its schema.
  await client.listTools()
  const attempt = (name: string, given = {}) =>
    client.callTool({ name, arguments: { name: 'fix', ...given } })
  const call = async (name: string, given = {}) =>
    (await attempt(name, given)).structuredContent as Record<string, unknown>

  const { tasks } = await call('create_task', { agents: ['claude'], prompt: 'edit it' })
  const [{ port, worktree }] = tasks as [{ port: number; worktree: string }]
  await expect.poll(() => existsSync(join(worktree, 'app.ts'))).toBe(true)
  await expect.poll(async () => (await attempt('tell_task', { text: 'edit again' })).isError).toBeFalsy()
  await expect.poll(() => call('list_tasks')).toMatchObject({ tasks: [{ added: 2 }] })
  expect((await call('diff_task')).patch).toContain(`+export const port = ${port}`)

  repo.commit({ 'app.ts': 'mine\n' })
  expect(await attempt('merge_task')).toMatchObject({
    isError: true,
    structuredContent: { conflicts: ['app.ts'] },
  })
  repo.git('reset', '--quiet', '--hard', 'HEAD^')
  expect(await call('commit_task', { message: 'Add the port' })).toMatchObject({ committed: true })
  expect(await call('update_task')).toMatchObject({ outcome: 'nothing-to-merge' })
  expect(await call('merge_task')).toMatchObject({ outcome: 'merged' })
  expect(await call('remove_task')).toMatchObject({ sessions: [], removedAt: expect.any(String) })
  expect(await call('restore_task')).toMatchObject({ removedAt: null })
})
