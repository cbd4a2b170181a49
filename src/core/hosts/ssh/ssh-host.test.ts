import { randomBytes } from 'node:crypto'
import {
  appendFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { type Installation, openInstallation } from '../../installation'
import { isLive } from '../../model/session'
import { createSession } from '../../sessions/create'
import { endSession } from '../../sessions/end'
import { describeEveryHost } from '../../sessions/find'
import { sendInput } from '../../sessions/input'
import { readLiveWork } from '../../sessions/live-work'
import { loadSession, withSession } from '../../sessions/load'
import { putToSleep } from '../../sessions/sleep'
import { CLI, screenOf, test } from '../../testing/fixtures'
import { isAlive, type Sandbox } from '../../testing/sandbox'
import { startSshd } from '../../testing/sshd'

async function setUp(sandbox: Sandbox, options?: Parameters<typeof startSshd>[1]) {
  const sshd = await startSshd(sandbox, options)
  onTestFinished(() => sshd.stop())
  return { sshd, installation: openInstallation(CLI, sandbox.env) }
}

const states = async (installation: Installation) =>
  (await describeEveryHost(installation, () => true)).map(({ summary }) => summary.state)

const ODD_NAME = `it's $(a) "b" \\ %s * é\n-c`

test('files and programs behave on a remote host as they do here', async ({ sandbox }) => {
  const { sshd, installation } = await setUp(sandbox)
  const { host } = await installation.server('box')
  const folder = join(sshd.home, 'files')
  const [odd, binary, empty, link, missing] = [ODD_NAME, 'binary', '.empty', 'link', 'missing'].map((name) =>
    join(folder, name),
  ) as [string, string, string, string, string]
  const bytes = Buffer.concat([Buffer.from('-\0\\n%d'), randomBytes(300_000)])
  await Promise.all([
    host.writeFile(odd, 'é\0\n\n'),
    host.writeFile(binary, bytes, 0o700),
    host.writeFile(empty, ''),
  ])
  symlinkSync('socket:[1] -> x', link)
  expect(readFileSync(binary).equals(bytes)).toBe(true)
  expect([folder, binary, odd].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o700, 0o600])

  const { local } = installation
  const paths = [missing, odd, folder, empty, link, ...Array<string>(600).fill(odd)]
  expect(await host.readFiles(paths)).toEqual(await local.readFiles(paths))
  expect(await host.readLinks(paths)).toEqual(await local.readLinks(paths))
  const sorted = (lists: string[][]) => lists.map((names) => names.toSorted())
  expect(sorted(await host.listFolders(paths))).toEqual(sorted(await local.listFolders(paths)))
  const stats = await local.stat(paths)
  expect(await host.stat(paths)).toEqual(
    stats.map((file) => file && { ...file, modifiedAt: expect.closeTo(file.modifiedAt, -4) }),
  )
  expect((await host.readBytes(binary, 3, 200_000))?.equals(bytes.subarray(3, 200_003))).toBe(true)
  expect(await host.readBytes(missing, 0, 1)).toBeNull()
  await expect(host.writeFile(join(binary, 'below'), '')).rejects.toThrow(/On box: .*binary/)

  const script = 'cat; printf %s "$1$A"; echo oops >&2; exit 3'
  for (const manner of [{}, { timeoutMs: 20_000 }].flatMap((limit) => [
    limit,
    { ...limit, isBrief: true as const },
  ])) {
    const ran = await host.run(['/bin/sh', '-c', script, 'sh', ODD_NAME], {
      input: 'in\0',
      env: { A: '!' },
      ...manner,
    })
    expect({ ...ran, stdout: String(ran.stdout) }).toEqual({
      code: 3,
      stdout: `in\0${ODD_NAME}!`,
      stderr: 'oops',
    })
  }
  expect((await host.run(['no-such-program'])).code).toBe(127)
  await expect(host.run(['sleep', '600'], { timeoutMs: 100 })).rejects.toThrow('did not answer')
  expect((await host.run(['no-such-program'], { isBrief: true })).code).toBe(127)
  await expect(host.run(['sleep', '600'], { timeoutMs: 100, isBrief: true })).rejects.toThrow(
    'did not answer',
  )
  await expect(host.signal([0], 'SIGCONT')).rejects.toThrow('Refusing')
  await host.remove([folder])
  expect(await host.stat([folder])).toEqual([null])
  expect(sshd.logins()).toBe(1)
})

test('30 terminals stream over one connection, behind a talkative fish', async ({ sandbox }) => {
  const { sshd, installation } = await setUp(sandbox)
  sshd.configure({ shell: 'fish --no-config', prelude: 'printf "Welcome\\nno newline"; echo noise >&2' })
  const server = await installation.server('box')
  let output = ''
  const client = await server.attach({
    output: (_, bytes) => (output += bytes),
    notification() {},
    closed() {},
  })
  onTestFinished(() => client.close())
  const numbers = Array.from({ length: 30 }, (_, at) => at)
  const sessions = await Promise.all(
    numbers.map(() => createSession(installation, { host: 'box', command: ['cat'] })),
  )
  await client.run(
    sessions.map(({ pane }, at) => ['link-window', '-d', '-s', pane.window, '-t', `=hub:${at + 1}`]),
  )
  await Promise.all(sessions.map(({ id }, at) => sendInput(installation, id, `<${at}>`)))

  await expect.poll(() => numbers.filter((at) => !output.includes(`<${at}>`))).toEqual([])
  await expect.poll(() => states(installation)).toEqual(numbers.map(() => 'waiting'))
  expect(sshd.logins()).toBe(1)
  expect(sshd.tmux('list-clients').trim().split('\n')).toHaveLength(1)
})

test('a remote shell sleeps, wakes and ends, and is unknown while its host is away', async ({ sandbox }) => {
  const { sshd, installation } = await setUp(sandbox)
  sandbox.writeSettings({ shell: '/only/on/this/machine' })
  const { id } = await createSession(installation, { host: sshd.address })
  await sendInput(installation, id, 'echo before-$((6*7))\r')
  const screen = () => sshd.tmux('capture-pane', '-p', '-S', '-', '-t', `=${id}:`)
  await expect.poll(screen).toContain('before-42')
  await expect.poll(() => states(installation)).toEqual(['idle'])
  const awake = [await loadSession(installation, id)].filter(isLive)
  await expect.poll(() => readLiveWork(awake)).toEqual([null])

  sshd.cut()
  await expect.poll(() => states(installation)).toEqual(['unknown'])
  expect(await readLiveWork(awake)).toMatchObject([{ kind: 'unmeasured' }])
  await expect(sendInput(installation, id, 'x')).rejects.toThrow('cannot be reached')
  sshd.restore()
  await withSession(installation, id, async (session) => isLive(session) && putToSleep(installation, session))
  expect(await states(installation)).toEqual(['asleep'])
  await sendInput(installation, id, 'echo after-$((6*7))\r')
  await expect.poll(screen).toMatch(/before-42.*after-42/s)

  const { record } = await endSession(installation, id).then(() => loadSession(installation, id))
  expect(record.pids.filter(isAlive)).toEqual([])
  expect(readdirSync(sshd.home).filter((name) => !name.startsWith('.bash'))).toEqual(['.tundra'])
})

test("ending the session whose command logged in leaves the connection's proxy running", async ({
  sandbox,
}) => {
  const { sshd, installation } = await setUp(sandbox)
  const relay = 'const s = net.connect(%p, "127.0.0.1"); process.stdin.pipe(s).pipe(process.stdout)'
  appendFileSync(sshd.file('config'), `ProxyCommand ${process.execPath} -e '${relay}'\n`)
  // As the MCP server does, it runs with no terminal on which ssh could ask.
  const script = '"$@" run --host box --wait 0 -- cat </dev/null >/dev/null 2>&1; echo logged in $?; cat'
  const { id } = await createSession(installation, { command: ['sh', '-c', script, 'sh', ...CLI] })
  await expect.poll(() => screenOf(sandbox, id)).toBe('logged in 0')
  await endSession(installation, id)
  await installation.connect('box')
  expect(sshd.logins()).toBe(1)
})

test('each name for a host, and each installation, has a tmux server of its own', async ({ sandbox }) => {
  const { sshd, installation } = await setUp(sandbox)
  const other = openInstallation(CLI, { ...sandbox.env, TUNDRA_HOME: join(sandbox.root, 'other') })
  const servers = await Promise.all([
    installation.server('box'),
    installation.server(sshd.address),
    other.server('box'),
  ])
  expect(new Set(servers.map(({ socket }) => socket)).size).toBe(3)
})

test("a host's wrong clock does not make its sessions look idle", async ({ sandbox }) => {
  const { sshd, installation } = await setUp(sandbox)
  const bin = join(sandbox.root, 'bin')
  mkdirSync(bin)
  writeFileSync(join(bin, 'date'), '#!/bin/sh\necho $(($(/bin/date +%s) - 86400))\n', { mode: 0o755 })
  sshd.configure({ path: `${bin}:${sandbox.env.PATH}` })
  const { id, dir, server } = await createSession(installation, { host: 'box', command: ['cat'] })
  // Only `date` is a day behind, so tmux's times and the files' must come out a day ahead.
  const times = [
    (await loadSession(installation, id)).pane!.lastOutputAt,
    (await server.host.stat([dir]))[0]!.modifiedAt,
  ]
  expect(times.map((time) => Math.round((time - Date.now()) / 3_600_000))).toEqual([24, 24])
})

test('each way that a login fails says what to do', async ({ sandbox }) => {
  const { sshd, installation } = await setUp(sandbox)
  const start = () => createSession(installation, { host: 'box' })
  const failure = (text: RegExp) => ({ needsUser: true, message: expect.stringMatching(text) })
  sshd.configure({ authorized: 'host-key' })
  await expect(start()).rejects.toMatchObject(failure(/box refused a login.*ssh-add/))

  sshd.configure()
  sshd.changeHostKey()
  await expect(start()).rejects.toMatchObject(failure(/host key of box has changed.*ssh-keygen -f .* -R/))

  writeFileSync(sshd.file('known_hosts'), '')
  await expect(start()).rejects.toMatchObject(failure(/not trusted yet.*fingerprint/))
  expect(readFileSync(sshd.file('known_hosts'), 'utf8')).toBe('')
})

test('a host without tmux says how to install it', async ({ sandbox }) => {
  const { sshd, installation } = await setUp(sandbox)
  const bin = join(sandbox.root, 'bin')
  mkdirSync(bin)
  writeFileSync(join(bin, 'tmux'), '#!/bin/sh\nexit 127\n', { mode: 0o755 })
  sshd.configure({ path: `${bin}:${sandbox.env.PATH}` })
  await expect(createSession(installation, { host: 'box' })).rejects.toThrow(
    /tmux was not found on box.*Install it with/,
  )
})
