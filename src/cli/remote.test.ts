import { execFile } from 'node:child_process'
import { appendFileSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { expect, onTestFinished } from 'vitest'
import { openInstallation } from '../core/installation'
import { createSession } from '../core/sessions/create'
import { sendInput } from '../core/sessions/input'
import { CLI, screenOf, test } from '../core/testing/fixtures'
import { isAlive, type Sandbox } from '../core/testing/sandbox'
import { startSshd } from '../core/testing/sshd'

async function setUp(sandbox: Sandbox, options?: Parameters<typeof startSshd>[1]) {
  const sshd = await startSshd(sandbox, options)
  onTestFinished(() => sshd.stop())
  async function tundra(command: string, ...args: string[]) {
    const argv = [CLI[1]!, command, '--json', ...args]
    return JSON.parse(
      (await promisify(execFile)(CLI[0]!, argv, { env: sandbox.env, cwd: sandbox.home })).stdout,
    )
  }
  return { sshd, tundra }
}

test('the commands reach a remote session, and list it as unknown when they cannot', async ({ sandbox }) => {
  const { sshd, tundra } = await setUp(sandbox)
  const cwd = join(sshd.home, 'work')
  mkdirSync(cwd)
  const script = 'printf "Name? "; read name; echo "hello $name"; exec cat'
  const far = ['--host', 'box', '--cwd', 'work', '--name', 'far', '--wait', '30000']
  const { id, ...started } = await tundra('run', ...far, '--', 'sh', '-c', script)
  expect(started).toMatchObject({ host: 'box', cwd, state: 'waiting', lines: ['Name? '] })
  await tundra('send', 'far', 'there')
  await tundra('wait', 'far', '--for', 'pattern', '--pattern', 'hello there')
  expect(await tundra('search', 'hello')).toMatchObject([{ session: id, text: 'hello there' }])
  expect((await tundra('mem', '--host', 'box')).sessions).toMatchObject([{ id }])
  expect(sshd.logins()).toBe(1)

  sshd.cut()
  sshd.silence()
  expect(await tundra('ls')).toMatchObject([{ id, state: 'unknown' }])
  sshd.cut()
  await expect(tundra('kill', 'far')).rejects.toThrow('box cannot be reached')
  sshd.restore()
  expect(await tundra('kill', '--all')).toEqual({ ended: [id] })
  await expect.poll(() => sshd.tmux('list-sessions')).toBe('')
})

test('a question fails at once in a script, and is asked on a terminal', async ({ sandbox }) => {
  const { sshd, tundra } = await setUp(sandbox, { passphrase: 'sesame' })
  await expect(tundra('run', '--host', 'box')).rejects.toThrow('without a password or passphrase')

  const installation = openInstallation(CLI, sandbox.env)
  const script = 'tundra run --host box --name far -- cat && tundra attach far'
  const { id } = await createSession(installation, { command: ['sh', '-c', script] })
  await expect.poll(() => screenOf(sandbox, id)).toContain('Enter passphrase')
  await sendInput(installation, id, 'sesame\r')
  await expect.poll(() => sshd.tmux('list-clients'), { timeout: 30_000 }).toContain('attached')
  await sendInput(installation, id, 'through-attach\r')
  await expect.poll(() => screenOf(sandbox, id)).toContain('through-attach\nthrough-attach')
})

test('the MCP tools work on a host behind a jump host', async ({ sandbox }) => {
  const { sshd } = await setUp(sandbox)
  const port = sshd.address.split(':')[1]
  appendFileSync(sshd.file('config'), `Host inner\nHostName 127.0.0.1\nPort ${port}\nProxyJump box\n`)
  const client = new Client({ name: 'test', version: '1' })
  await client.connect(
    new StdioClientTransport({ command: CLI[0]!, args: [CLI[1]!, 'mcp'], env: sandbox.env }),
  )
  onTestFinished(() => client.close())
  const call = async (name: string, args: Record<string, unknown>) =>
    (await client.callTool({ name, arguments: args })).structuredContent as { pid: number }

  const started = await call('start_process', { command: 'pwd; exec cat', host: 'inner', timeout_ms: 30_000 })
  expect(started).toMatchObject({ host: 'inner', state: 'waiting', lines: [sshd.home] })
  const { pid } = started
  expect(await call('interact_with_process', { pid, input: 'ping' })).toMatchObject({ lines: ['ping'] })
  expect(await call('list_sessions', {})).toMatchObject({ sessions: [{ pid, host: 'inner' }] })
  await call('force_terminate', { pid })
  expect(isAlive(pid)).toBe(false)
  expect(sshd.logins()).toBe(2)
})
