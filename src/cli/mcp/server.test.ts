import { spawn } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js'
import { Ajv } from 'ajv'
import { Ajv2020 } from 'ajv/dist/2020.js'
import { expect, onTestFinished } from 'vitest'
import type { Report } from '../../core/sessions/reader'
import { KEPT_FINISHED_SESSIONS } from '../../core/sessions/tidy'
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
    pause_process: ['pid'],
    resume_process: ['pid'],
    list_sessions: ['all'],
    list_processes: ['host'],
    kill_process: ['pid', 'host'],
  })
})

test('every schema works for a client that knows only JSON Schema 2020-12, or only draft-07', async ({
  sandbox,
}) => {
  const { tools, attempt } = await connect(sandbox)
  const start = tools.find(({ name }) => name === 'start_process')!
  const { structuredContent } = await attempt('start_process', { command: 'echo hi' })
  for (const validator of [new Ajv2020({ allowUnionTypes: true }), new Ajv({ allowUnionTypes: true })]) {
    for (const tool of tools)
      for (const schema of [tool.inputSchema, tool.outputSchema!]) validator.compile(schema)
    expect(validator.validate(start.outputSchema!, structuredContent)).toBe(true)
    expect(validator.validate(start.inputSchema, { command: 'true' })).toBe(true)
    expect(validator.validate(start.inputSchema, { command: 1 })).toBe(false)
  }
})

test("replies hold the phrases that Desktop Commander's users look for", async ({ sandbox }) => {
  const { call } = await connect(sandbox)
  const { pid } = await call('start_process', { command: 'seq 0 9' })
  const read = async (args: object) => (await call('read_process_output', { pid, ...args })).text
  expect(await read({ offset: 5, length: 3 })).toContain(
    'Reading 3 lines from line 5 (total: 10 lines, 2 remaining)',
  )
  expect(await read({ offset: -2 })).toContain('Reading last 2 lines')
  expect(await read({})).toMatch(/Reading 10 new lines.*Process completed with exit code 0 \(runtime: \d/s)
})

test('node:local runs each input as a new module, and ends one that takes too long', async ({ sandbox }) => {
  const { call, attempt } = await connect(sandbox)
  const { pid } = await call('start_process', { command: 'node:local', env: { WHO: 'me' } })
  const run = (input: string, args = {}) => attempt('interact_with_process', { pid, input, ...args })
  const script = `import os from 'node:os'\n\tglobalThis.n = await os.homedir() // ${'x'.repeat(10_000)}`
  expect((await run(`${script}\nconsole.log(n, process.env.WHO)`)).text).toBe(`${sandbox.home} me`)
  expect(await run('n')).toMatchObject({
    isError: true,
    text: expect.stringMatching(/^Execution failed \(exit code 1\).*n is not defined/s),
  })
  const endless = await run('setInterval(() => {}, 1000)', { timeout_ms: 200 })
  expect(endless).toMatchObject({ isError: true, text: expect.stringContaining('ended after 200 ms') })
  expect(isAlive(endless.structuredContent!.pid as number)).toBe(false)

  await expect(call('read_process_output', { pid })).rejects.toThrow('no output of its own')
  expect((await attempt('list_sessions')).structuredContent).toMatchObject({ sessions: [{ pid }] })
  await call('force_terminate', { pid })
  expect((await attempt('list_sessions')).structuredContent).toEqual({ sessions: [] })
})

test("single processes can be listed and ended, but only a session's", async ({ sandbox }) => {
  const { call, attempt, serverPid } = await connect(sandbox)
  const stranger = spawn('sleep', ['602'], { env: sandbox.env })
  const command = `(trap '' TERM; exec sleep 601) & echo $!; exec cat`
  const { id, pid, lines } = await call('start_process', { command })
  const child = Number(lines[0])
  await expect
    .poll(async () => new Set((await attempt('list_processes')).structuredContent!.processes as object[]))
    .toEqual(
      new Set([
        expect.objectContaining({ pid, command: 'cat', session: id }),
        { pid: child, parentPid: pid, command: 'sleep 601', session: id, host: 'local' },
      ]),
    )

  for (const other of [stranger.pid!, serverPid, Number(sandbox.tmux('display', '-p', '#{pid}'))]) {
    await expect(call('kill_process', { pid: other })).rejects.toThrow('No Tundra session has a process')
    expect(isAlive(other)).toBe(true)
  }
  await call('kill_process', { pid: child })
  expect([child, pid!].map(isAlive)).toEqual([false, true])
  await call('kill_process', { pid })
  expect((await call('read_process_output', { pid })).state).toBe('exited')
})

test('tabs reach a here-document, and their echo is not taken for output', async ({ sandbox }) => {
  const { call } = await connect(sandbox)
  const { pid } = await call('start_process', { command: "PS1='$ ' bash --norc" })
  const input = 'cat >Makefile <<EOF\nall:\n\techo a\tb\nEOF'
  expect((await call('interact_with_process', { pid, input })).lines).toEqual(['$ '])
  expect(readFileSync(join(sandbox.home, 'Makefile'), 'utf8')).toBe('all:\n\techo a\tb\n')
})

test('a slow pattern holds up no other call, and ends at its timeout or when cancelled', async ({
  sandbox,
}) => {
  const { call, attempt } = await connect(sandbox)
  const { pid } = await call('start_process', { command: `yes ${'x'.repeat(120)} | head -n 100000` })
  const wait = { pid, for: 'pattern', pattern: '.*.*(zz|yy)' }
  const abort = new AbortController()
  const cancelled = attempt('wait_for_process', { ...wait, timeout_ms: 50_000 }, abort.signal)
  expect((await call('start_process', { command: 'echo free' })).lines).toEqual(['free'])
  abort.abort(new Error('changed my mind'))
  await expect(cancelled).rejects.toThrow('changed my mind')
  expect(await call('wait_for_process', { ...wait, timeout_ms: 0 })).toMatchObject({ outcome: 'timeout' })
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

test('a paused process takes no input until it is resumed, and every reply says so', async ({ sandbox }) => {
  const { call } = await connect(sandbox)
  const { pid } = await call('start_process', { command: 'read -p "word? " word; echo "got $word"' })
  expect(await call('pause_process', { pid })).toMatchObject({ paused: true, waitingForInput: false })
  expect((await call('interact_with_process', { pid, input: 'this' })).text).toContain(
    'is paused, because you asked',
  )
  expect(await call('wait_for_process', { pid, for: 'quiet', quiet_ms: 1 })).toMatchObject({
    outcome: 'paused',
  })
  expect(await call('resume_process', { pid })).toMatchObject({ paused: false })
  expect((await call('wait_for_process', { pid, for: 'exit' })).lines).toContain('got this')
})

test('finished sessions are tidied away also while commands come with no pause', async ({ sandbox }) => {
  const { call } = await connect(sandbox)
  const [callers, each] = [5, 60]
  await Promise.all(
    Array.from({ length: callers }, async () => {
      for (let at = 0; at < each; at++)
        expect((await call('start_process', { command: 'echo hi' })).lines).toEqual(['hi'])
    }),
  )
  expect(readdirSync(join(sandbox.dataDir, 'sessions')).length).toBeLessThan(2 * KEPT_FINISHED_SESSIONS)
}, 120_000)
