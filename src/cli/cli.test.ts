import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { copyFileSync, cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { join as shellJoin } from 'shlex'
import { expect } from 'vitest'
import { createSession } from '../core/sessions/create'
import { sendInput } from '../core/sessions/input'
import { readRecord } from '../core/sessions/record'
import { Sessions } from '../core/sessions/sessions'
import { CLI, screenOf, test } from '../core/testing/fixtures'
import { isAlive, type Sandbox } from '../core/testing/sandbox'
import { addSleepingSessions } from '../core/testing/sleeping-sessions'
import { MAX_TERMINALS } from '../shared/limits'

function cliIn({ env, root }: Sandbox, script = CLI[1]!) {
  async function tundra(...args: string[]) {
    const child = spawn(process.execPath, [script, ...args], { env, cwd: root })
    const [stdout, stderr, [code]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'exit'),
    ])
    return { code: code as number, stdout, stderr }
  }
  async function json(command: string, ...args: string[]) {
    const { stdout, ...rest } = await tundra(command, '--json', ...args)
    expect(rest).toEqual({ code: 0, stderr: '' })
    return JSON.parse(stdout)
  }
  const run = (...args: string[]) => json('run', '--wait', '30000', ...args)
  return { tundra, json, run }
}

const failure = (cause: string, code = 1) => ({ code, stdout: '', stderr: expect.stringContaining(cause) })

test("run gives a command's output and exit code, in the caller's folder", async ({ sandbox }) => {
  const { tundra, json, run } = cliIn(sandbox)
  const report = await run('--name', 'job', '--env', 'A=b=c', '--', 'sh', '-c', 'pwd; echo "$A"; exit 3')
  expect(report).toMatchObject({ name: 'job', state: 'exited', exitCode: 3, lines: [sandbox.root, 'b=c'] })
  expect(await tundra('run', '--wait', '30000', 'sh', '-c', 'echo hi; exit 4')).toMatchObject({
    code: 4,
    stdout: 'hi\n',
  })

  expect(await json('ls')).toEqual([])
  expect((await tundra('ls', '--all')).stdout).toMatch(/^ID +NAME +STATE.*\n\w{8} +job +exited \(3\)/)
})

test('read follows one cursor, which offsets and snapshots leave alone', async ({ sandbox }) => {
  const { json, run } = cliIn(sandbox)
  const { id, pid } = await run('--name', 'count', 'seq', '0', '9')
  const first = await json('read', 'count', '--length', '3')
  expect(first).toMatchObject({ lines: ['0', '1', '2'], totalLines: 10, remainingLines: 7, exitCode: 0 })
  expect((await json('read', String(pid), '--offset', '-2')).lines).toEqual(['8', '9'])
  expect((await json('read', id, '--offset', '5', '--length', '1')).lines).toEqual(['5'])
  expect((await json('read', id, '--since', first.snapshot, '--length', '1')).lines).toEqual(['3'])
  expect(await json('read', id)).toMatchObject({ firstLine: 3, remainingLines: 0 })
  expect((await json('read', id)).lines).toEqual([])
  expect(await json('search', '7')).toEqual([{ session: id, line: 7, text: '7', start: 0, end: 1 }])
})

test('send, wait and --screen drive a program', async ({ sandbox }) => {
  const { tundra, json, run } = cliIn(sandbox)
  const script = String.raw`printf 'Name: '; read name; printf '\033[2J\033[2;3Hhello %s' "$name"; exec sleep 600`
  const { id, ...report } = await run('sh', '-c', script)
  expect(report).toMatchObject({ state: 'waiting', waitingForInput: true, lines: ['Name: '] })

  await json('send', id, 'A', '--no-newline')
  await json('send', id, 'da')
  expect((await json('wait', id, '--for', 'pattern', '--pattern', 'hello \\w+')).match.text).toBe('hello Ada')
  expect((await json('wait', id, '--for', 'quiet', '--quiet-ms', '50')).outcome).toBe('quiet')
  expect((await json('read', id, '--screen')).lines).toEqual(['', '  hello Ada'])
  expect(await tundra('wait', id, '--for', 'exit', '--timeout', '50')).toEqual(failure('Timed out', 124))

  await json('send', id, '--key', 'C-c')
  expect(await json('wait', id, '--for', 'exit')).toMatchObject({ state: 'exited', exitCode: 130 })
  expect(await tundra('wait', id, '--for', 'pattern', '--pattern', 'never')).toEqual(failure('has exited'))
})

test('kill ends the children that a finished command left, which mem shows until then', async ({
  sandbox,
}) => {
  const { json, run } = cliIn(sandbox)
  const script =
    "setsid sh -c 'echo $$ >child; exec sleep 600' & until [ -s child ]; do sleep 0.01; done; cat child"
  const { id, lines } = await run('sh', '-c', script)
  const pid = Number(lines[0])
  const { host, sessions } = await json('mem')
  expect(host.totalBytes).toBeGreaterThan(host.availableBytes)
  expect(sessions).toMatchObject([
    { id, processes: expect.arrayContaining([expect.objectContaining({ pid })]) },
  ])

  expect(await json('kill', id, '--grace', '20')).toMatchObject({ state: 'exited', exitCode: 0 })
  expect(isAlive(pid)).toBe(false)
})

test('sleep refuses live work unless forced, and an old pid still names the session', async ({
  sandbox,
  installation,
}) => {
  const { tundra, json, run } = cliIn(sandbox)
  const { id, pid } = await run()
  expect(await json('sleep', id)).toMatchObject({ state: 'asleep', pid: null })
  expect(await json('wake', String(pid))).toMatchObject({ id, state: 'idle', cwd: sandbox.root })

  await json('send', String(pid), 'sleep 600 & echo started $!')
  await json('wait', id, '--for', 'pattern', '--pattern', '^started \\d')
  expect(await tundra('sleep', id)).toEqual(failure('stays awake'))
  expect((await json('sleep', id, '--force')).state).toBe('asleep')

  // Both sleeps are in the ledger that the app shows, and the refusal is not.
  const entries = await new Sessions(installation).ledger.entries()
  const entry = { session: id, action: 'sleep', reason: 'you ran tundra sleep', failure: null }
  expect(entries).toMatchObject([entry, entry])
  for (const { freedBytes } of entries) expect(freedBytes).toBeGreaterThan(0)

  await json('pin', id)
  expect(readRecord(installation, id)?.pinned).toBe(true)
  expect((await json('pin', id, '--off')).pinned).toBe(false)
})

test('attach shows a session in another terminal and types into it', async ({ sandbox, installation }) => {
  const inner = await createSession(installation, { name: 'inner' })
  const outer = await createSession(installation, {
    command: ['sh', '-c', shellJoin([...CLI, 'attach', 'inner'])],
  })
  await expect.poll(() => screenOf(sandbox, outer.id)).toMatch(/^\$/)
  await sendInput(installation, outer.id, 'echo $((6*7))\r')
  await expect.poll(() => screenOf(sandbox, inner.id)).toContain('\n42\n')
})

test('mistakes are named', async ({ sandbox, installation }) => {
  const { tundra } = cliIn(sandbox)
  const twins = [
    await createSession(installation, { name: 'twin' }),
    await createSession(installation, { name: 'twin' }),
  ]
  const { id } = twins[0]!
  const mistakes: [args: string[], cause: string][] = [
    [['read', 'twin'], `ambiguous. Use one of these ids: ${twins.map((twin) => twin.id).join(', ')}`],
    [['kill', '--json', 'nobody'], 'No session has the id, name or pid "nobody"'],
    [['raed', id, '--json'], '"raed" is neither a folder nor a command'],
    [['raed'], 'doctor, mcp, help\n'],
    [[], 'There is no display'],
    [['read', id, '--length', 'many'], 'whole number'],
    [['read', id, '--offset', '1', '--screen'], 'only one of'],
    [['send', id, 'two', 'words'], 'too many arguments'],
    [['run', '--env', 'A B=1'], '"A B" is not a valid name'],
    [['run', '--cwd', 'missing'], 'There is no folder'],
    [['wait', id, '--for', 'pattern', '--pattern', '('], 'not a valid regular expression'],
    [['attach', id], 'needs a terminal'],
  ]
  for (const [args, cause] of mistakes) {
    if (args.length > 0 || process.platform === 'linux') expect(await tundra(...args)).toEqual(failure(cause))
  }
})

test('doctor passes a sound set-up, and names what is wrong with another', async ({ sandbox }) => {
  const { tundra, json } = cliIn(sandbox)
  expect((await json('doctor')).ok).toBe(true)
  Object.assign(sandbox.env, { SHELL: '/no/shell', LANG: 'C' })
  sandbox.writeSettings({ theme: 'plaid' })
  expect(await tundra('doctor')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('shell, locale, settings'),
  })
})

test('a folder starts the app, detached from the terminal that asked', async ({ sandbox }) => {
  // A copy of the CLI, beside an Electron that only notes how it was started.
  const [app, noted] = [join(sandbox.root, 'app'), join(sandbox.home, 'noted')]
  for (const folder of ['bin', 'out/main', 'node_modules/electron'])
    mkdirSync(join(app, folder), { recursive: true })
  for (const file of ['package.json', 'bin/tundra.js']) copyFileSync(file, join(app, file))
  cpSync('out/cli', join(app, 'out/cli'), { recursive: true })
  writeFileSync(join(app, 'node_modules/electron/index.js'), 'module.exports = `${__dirname}/binary`')
  writeFileSync(join(app, 'node_modules/electron/path.txt'), 'binary')
  const script = '#!/bin/sh\ncd; echo "$* [$ELECTRON_RUN_AS_NODE$TUNDRA_SESSION]" >part; mv part noted\n'
  writeFileSync(join(app, 'node_modules/electron/binary'), script, { mode: 0o700 })
  Object.assign(sandbox.env, { DISPLAY: 'unused', ELECTRON_RUN_AS_NODE: '1', TUNDRA_SESSION: 'tabcdefg' })

  expect((await cliIn(sandbox, join(app, 'bin/tundra.js')).tundra('home')).code).toBe(0)
  await expect.poll(() => existsSync(noted)).toBe(true)
  const flag = process.getuid?.() === 0 ? ' --no-sandbox' : ''
  expect(readFileSync(noted, 'utf8')).toBe(`${app}${flag} --open=${sandbox.home} []\n`)

  writeFileSync(join(app, 'node_modules/electron/binary'), '#!/bin/sh\necho No usable sandbox >&2; exit 5\n')
  expect(await cliIn(sandbox, join(app, 'bin/tundra.js')).tundra()).toEqual(
    failure('(5).\nNo usable sandbox'),
  )
})

test('a terminal past the limit is refused until one has finished', async ({ sandbox }) => {
  const { tundra, json, run } = cliIn(sandbox)
  addSleepingSessions(sandbox, MAX_TERMINALS - 1)
  const { id } = await run('cat')
  expect(await tundra('run', 'touch', 'started')).toEqual(failure('at most 2,000 terminals'))
  expect(existsSync(join(sandbox.root, 'started'))).toBe(false)
  await json('kill', id)
  expect(await run('echo', 'room')).toMatchObject({ lines: ['room'] })
})

test('send and wait report a pause, and a limit must be a number', async ({ sandbox }) => {
  const { tundra, json, run } = cliIn(sandbox)
  await run('--name', 'job', '--', 'sh', '-c', 'printf "word? "; read word; echo "got $word"')
  expect(await json('pause', 'job')).toMatchObject({ paused: true, state: 'running' })
  expect(await tundra('send', 'job', 'this')).toEqual(failure('is paused', 0))
  expect(await tundra('wait', 'job', '--for', 'exit')).toEqual(failure('is paused'))
  for (const limit of ['0', '2GB', '1e3', ''])
    expect(await tundra('limit', 'job', limit)).toEqual(failure('a limit is a number of MiB'))
  expect(await json('resume', 'job')).toMatchObject({ paused: false, memoryLimitMiB: null })
  expect(await json('wait', 'job', '--for', 'pattern', '--pattern', 'got this')).toMatchObject({
    outcome: 'pattern',
  })
})
