import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js'
import { expect, onTestFinished } from 'vitest'
import type { Report } from '../../core/sessions/run'
import { CLI, test } from '../../core/testing/fixtures'
import { isAlive, type Sandbox } from '../../core/testing/sandbox'
import { addSleepingSessions } from '../../core/testing/sleeping-sessions'
import { MAX_INPUT_BYTES, MAX_TERMINALS } from '../../shared/limits'
import { MAX_REPLY_BYTES } from '../../shared/output'

async function connect({ env, home }: Sandbox) {
  const client = new Client({ name: 'test', version: '1' })
  const transport = new StdioClientTransport({ command: CLI[0]!, args: [CLI[1]!, 'mcp'], env, cwd: home })
  await client.connect(transport)
  onTestFinished(() => client.close())
  // Once it has listed the tools, the client checks every result against its schema.
  const { tools } = await client.listTools()

  async function attempt(name: string, args?: Record<string, unknown>, signal?: AbortSignal) {
    const result = (await client.callTool({ name, arguments: args }, undefined, { signal })) as CallToolResult
    return { ...result, text: result.content.map((part) => (part.type === 'text' ? part.text : '')).join('') }
  }
  async function call(name: string, args: Record<string, unknown>) {
    const { isError, text, structuredContent } = await attempt(name, { timeout_ms: 30_000, ...args })
    if (isError) throw new Error(text)
    return { ...(structuredContent as unknown as Report), text }
  }
  return { client, tools, attempt, call, serverPid: transport.pid! }
}

test("Desktop Commander's tools and arguments are all there", async ({ sandbox }) => {
  const { tools } = await connect(sandbox)
  const names = Object.fromEntries(
    tools.map(({ name, inputSchema }) => [name, Object.keys(inputSchema.properties ?? {})]),
  )
  expect(names).toMatchObject({
    start_process: expect.arrayContaining(['command', 'timeout_ms', 'shell', 'verbose_timing']),
    read_process_output: expect.arrayContaining(['pid', 'timeout_ms', 'offset', 'length', 'verbose_timing']),
    interact_with_process: expect.arrayContaining([
      'pid',
      'input',
      'timeout_ms',
      'wait_for_prompt',
      'verbose_timing',
    ]),
    force_terminate: ['pid'],
    list_sessions: ['all'],
  })
})

test('the first reply has the output and exit code, given a folder, variables and stdin', async ({
  sandbox,
}) => {
  const { call } = await connect(sandbox)
  const args = { cwd: sandbox.root, env: { WHO: 'me' }, name: 'once', stdin: 'b\na\n', shell: '/bin/bash' }
  const reply = await call('start_process', {
    command: 'sort; echo "$WHO $PWD"; exit 2',
    verbose_timing: true,
    ...args,
  })

  expect(reply).toMatchObject({ name: 'once', exitCode: 2, lines: ['a', 'b', `me ${sandbox.root}`] })
  expect(reply.text).toMatch(
    /^Process started with PID \d+\na\nb\n.*\n\[The call took \d+ ms]\n.*exited with code 2/,
  )
})

test('a REPL answers without the echo, and outlives the server', async ({ sandbox }) => {
  const first = await connect(sandbox)
  const { pid, state } = await first.call('start_process', {
    command: 'python3 -qi',
    env: { PYTHON_BASIC_REPL: '1' },
  })
  expect(state).toBe('waiting')
  for (let n = 0; n < 30; n++) {
    const { lines } = await first.call('interact_with_process', { pid, input: `x = ${n}; print(x * 2)` })
    expect(lines).toEqual([String(n * 2), '>>> '])
  }
  const slow = 'import time; print("a > ", end="", flush=True); time.sleep(0.4); print("b")'
  expect((await first.call('interact_with_process', { pid, input: slow })).lines).toEqual(['a > b', '>>> '])
  process.kill(first.serverPid, 'SIGKILL')

  const { call, attempt } = await connect(sandbox)
  expect((await attempt('list_sessions')).structuredContent).toMatchObject({
    sessions: [{ pid, state: 'waiting' }],
  })
  expect((await call('interact_with_process', { pid, input: 'x' })).lines).toEqual(['29', '>>> '])
  expect(await call('interact_with_process', { pid, key: 'C-d' })).toMatchObject({
    state: 'exited',
    exitCode: 0,
  })
})

test('a plain shell and a password prompt take input', async ({ sandbox }) => {
  const { call } = await connect(sandbox)
  const { pid } = await call('start_process', { command: "PS1='$ ' bash --norc" })
  const type = async (input: string) => (await call('interact_with_process', { pid, input })).lines
  expect(await type('echo hi')).toEqual(['hi', '$ '])
  expect(await type('read -sp "Password: " word; echo "got $word"')).toEqual(['Password: '])
  expect(await type('secret')).toEqual(['got secret', '$ '])
})

test('each server has its own cursor, and a read waits for something new', async ({ sandbox }) => {
  const [one, two] = await Promise.all([connect(sandbox), connect(sandbox)])
  const { pid } = await one.call('start_process', {
    command: 'stty -echo; seq 0 4; read _; echo late; sleep 600',
  })
  const read = async ({ call }: typeof one, args = {}) =>
    (await call('read_process_output', { pid, ...args })).lines

  expect(await read(one, { length: 2 })).toEqual(['0', '1'])
  expect(await read(one, { offset: -2, length: 1 })).toEqual(['3'])
  expect(await read(two, { length: 1 })).toEqual(['0'])
  expect(await read(one)).toEqual(['2', '3', '4'])
  const waiting = read(one)
  await two.call('interact_with_process', { pid, input: '', wait_for_prompt: false })
  expect(await waiting).toEqual(['late'])
  expect(await read(one, { timeout_ms: 0 })).toEqual([])
})

test('a wait stalls nobody else, can be cancelled, and a timeout ends nothing', async ({ sandbox }) => {
  const { call, attempt } = await connect(sandbox)
  const command = "trap '' INT; echo ready on 80; sleep 600"
  const { pid } = await call('start_process', { command, timeout_ms: 0, name: 'stuck' })
  expect(await call('wait_for_process', { pid: 'stuck', for: 'pattern', pattern: 'on \\d+' })).toMatchObject({
    outcome: 'pattern',
    match: { line: 0, text: 'ready on 80' },
  })
  expect(await call('wait_for_process', { pid, for: 'exit', timeout_ms: 20 })).toMatchObject({
    outcome: 'timeout',
    state: 'running',
  })

  const abort = new AbortController()
  const cancelled = attempt('wait_for_process', { pid, for: 'input' }, abort.signal)
  const exit = call('wait_for_process', { pid, for: 'exit' })
  expect((await call('start_process', { command: 'echo free' })).lines).toEqual(['free'])
  abort.abort(new Error('changed my mind'))
  await expect(cancelled).rejects.toThrow('changed my mind')

  expect((await call('force_terminate', { pid })).state).toBe('exited')
  expect(isAlive(pid!)).toBe(false)
  expect(await exit).toMatchObject({ outcome: 'exit', exitCode: 137 })
})

test('a 12 MB line arrives in replies of at most 1 MiB', async ({ sandbox }) => {
  const { attempt } = await connect(sandbox)
  let result = await attempt('start_process', {
    command: `head -c 12000000 /dev/zero | tr '\\0' x`,
    timeout_ms: 45_000,
  })
  let length = 0
  for (;;) {
    const { content, structuredContent } = result
    const { pid, lines, truncated, snapshot } = structuredContent as unknown as Report
    expect(JSON.stringify({ content, structuredContent }).length).toBeLessThanOrEqual(MAX_REPLY_BYTES)
    length += lines.join('').length
    if (!truncated) break
    result = await attempt('read_process_output', { pid, since: snapshot })
  }
  expect(length).toBe(12_000_000)
})

test('mistakes are tool errors that name the cause', async ({ sandbox }) => {
  const { call } = await connect(sandbox)
  const { pid } = await call('start_process', { command: `echo ${'a'.repeat(60)}!` })
  const mistakes: [tool: string, args: Record<string, unknown>, cause: string][] = [
    ['read_process_output', { pid: 'nobody' }, 'No session has the id, name or pid "nobody"'],
    ['read_process_output', { pid, length: 0 }, 'length'],
    ['force_terminate', {}, 'pid'],
    ['start_process', { command: 'true', cwd: '/no/such' }, 'There is no folder /no/such'],
    ['interact_with_process', { pid }, 'either input or key'],
    ['interact_with_process', { pid, input: 'x' }, 'has finished'],
    ['wait_for_process', { pid, for: 'pattern' }, 'needs the pattern'],
    ['wait_for_process', { pid, for: 'pattern', pattern: '(' }, 'not a valid regular expression'],
    ['wait_for_process', { pid, for: 'pattern', pattern: '(a+)+$' }, 'takes too long'],
  ]
  for (const [tool, args, cause] of mistakes) await expect(call(tool, args)).rejects.toThrow(cause)
})

test('what is past a limit is refused, and the server and its process go on', async ({ sandbox }) => {
  const { call } = await connect(sandbox)
  const { pid } = await call('start_process', { command: 'cat' })
  const input = 'x'.repeat(MAX_INPUT_BYTES + 1)
  await expect(call('interact_with_process', { pid, input })).rejects.toThrow('16.1 MiB; at most 16 MiB')
  addSleepingSessions(sandbox, MAX_TERMINALS - 1)
  await expect(call('start_process', { command: 'true' })).rejects.toThrow('at most 2,000 terminals')
  expect((await call('interact_with_process', { pid, input: 'still here' })).lines).toEqual(['still here'])
})
