import { mkdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { openInstallation } from '../core/installation'
import { CLI, screenOf, test } from '../core/testing/fixtures'
import { isAlive, type Sandbox } from '../core/testing/sandbox'
import { BASH, FISH, writeHomeFile, ZSH } from '../core/testing/shells'
import { startSshd } from '../core/testing/sshd'
import type { Service } from './service'
import { connectClient, startService } from './testing/test-client'

async function openWindow(sandbox: Sandbox) {
  const service = await startService(openInstallation(CLI, sandbox.env))
  const client = connectClient(service)
  client.tundra.app.ready()
  return { service, ...client }
}

const untilState = ({ sessions }: Service, id: string, state: string) =>
  expect.poll(() => sessions.monitor.get(id)?.summary.state).toBe(state)

/** Every process goes at once, as in a power cut. */
async function cutPower(service: Service, sandbox: Sandbox) {
  await service.dispose()
  const pids = sandbox.processes()
  for (const signal of ['SIGSTOP', 'SIGKILL'] as const)
    for (const pid of pids)
      try {
        process.kill(pid, signal)
      } catch {
        // It has ended by itself.
      }
  await expect.poll(() => pids.filter(isAlive)).toEqual([])
}

test('a terminal opens in the folder that another is in now, or in the nearest that is left', async ({
  sandbox,
}) => {
  const { tundra } = await openWindow(sandbox)
  const folder = join(sandbox.home, "it's a/b")
  mkdirSync(folder, { recursive: true })
  const { id } = await tundra.sessions.create({})
  await tundra.sessions.send(id, 'cd it*/b; echo in$((6*7))\r')
  await expect.poll(() => screenOf(sandbox, id)).toContain('in42')
  expect(await tundra.sessions.create({ inFolderOf: id })).toMatchObject({ cwd: folder })
  await tundra.sessions.sleep(id)
  rmSync(folder, { recursive: true })
  expect(await tundra.sessions.create({ inFolderOf: id })).toMatchObject({
    cwd: join(sandbox.home, "it's a"),
  })
})

test('cleared scrollback leaves every viewer and stays gone, asleep and after a reboot; the log keeps it', async ({
  sandbox,
}) => {
  const first = await openWindow(sandbox)
  const { service, tundra } = first
  const { id } = await tundra.sessions.create({ size: { cols: 80, rows: 24 } })
  const views = [first, connectClient(service)].map(({ show, watch }) => {
    show(id)
    return watch(id)
  })
  const linesAbove = () => views.map(({ terminal }) => terminal.buffer.active.baseY)
  async function printThenClear(last: number, beforeClearing = async () => {}) {
    await tundra.sessions.send(id, `seq ${last - 99} ${last}\r`)
    await expect.poll(views[0]!.text).toContain(`${last}\n$`)
    await beforeClearing()
    await expect.poll(() => Math.min(...linesAbove())).toBeGreaterThan(70)
    await tundra.terminal.clearScrollback(id)
    await expect.poll(linesAbove).toEqual([0, 0])
    await expect.poll(views[1]!.text).toMatch(new RegExp(`^${last - 22}\n[^]*${last}\n\\$$`))
  }
  await printThenClear(100, () => tundra.sessions.sleep(id))
  await printThenClear(200, async () => {
    await expect.poll(async () => (await tundra.output.readLines(id, 0, 300)).lines).toContain('200')
  })
  expect(screenOf(sandbox, id)).toMatch(/^178\n/)

  await cutPower(service, sandbox)
  const after = await openWindow(sandbox)
  const { data } = await after.service.sessions.lastScreen(after.service.sessions.monitor.require(id))
  expect([data.includes('170'), data.includes('180')]).toEqual([false, true])
  expect((await after.tundra.output.readLines(id, 0, 300)).lines).toContain('7')
})

test('after a reboot one notice lists what was running, once; a lost server lists it too', async ({
  sandbox,
}) => {
  const { service, tundra } = await openWindow(sandbox)
  const create = async (name: string, command?: string[]) =>
    (await tundra.sessions.create({ name, command, placed: true })).id
  const [typed, idle] = [await create('typed'), await create('idle')]
  const [command, slept] = [
    await create('command', ['sleep', '601']),
    await create('slept', ['sleep', '602']),
  ]
  await Promise.all([untilState(service, typed, 'idle'), untilState(service, idle, 'idle')])
  await tundra.sessions.send(typed, 'echo run >>runs; sleep 600\r')
  await expect.poll(() => tundra.sessions.interruptedCommand(typed)).toContain('sleep 600')
  await tundra.sessions.send(idle, 'sh -c "echo started\\$?; exec sleep 603"\r')
  await expect.poll(() => screenOf(sandbox, idle)).toContain('started0')
  await tundra.sessions.send(idle, '\x03')
  await expect.poll(() => tundra.sessions.interruptedCommand(idle)).toBeNull()
  await tundra.sessions.sleep(slept)
  await cutPower(service, sandbox)

  const second = await openWindow(sandbox)
  await expect
    .poll(() => second.notices)
    .toMatchObject([
      {
        title: 'A restart stopped 2 programs',
        detail: 'typed: echo run >>runs; sleep 600\ncommand: sleep 601',
        offer: { kind: 'start-all', sessions: [typed, command] },
      },
    ])
  expect(readFileSync(join(sandbox.home, 'runs'), 'utf8')).toBe('run\n')
  await second.service.dispose()

  const third = await openWindow(sandbox)
  await third.tundra.sessions.startAgain(command, null)
  process.kill(Number(sandbox.tmux('display', '-p', '#{pid}')), 'SIGKILL')
  await expect
    .poll(() => third.notices.flatMap(({ offer }) => offer ?? []))
    .toEqual([{ kind: 'start-all', sessions: [command] }])
})

test.for(['local', 'box'])(
  'on %s a process is ended only through its own session',
  async (host, { sandbox }) => {
    const sshd = host === 'box' ? await startSshd(sandbox) : null
    onTestFinished(() => sshd?.stop())
    const { service, tundra } = await openWindow(sandbox)
    const script = '(trap "" TERM; exec sleep 601) & sleep 602 & wait'
    const { id, pid, wrapperPid } = await tundra.sessions.create({ host, command: ['sh', '-c', script] })
    const other = await tundra.sessions.create({ host, command: ['sleep', '603'] })
    async function pidOf(command: string) {
      const report = await tundra.sessionMemory.measure({ host })
      const processes = report.ok ? report.sessions.flatMap((session) => session.processes) : []
      return processes.find((each) => each.command === command)?.pid
    }
    for (const command of ['sleep 601', 'sleep 602']) await expect.poll(() => pidOf(command)).toBeDefined()
    const [stubborn, sibling] = [(await pidOf('sleep 601'))!, (await pidOf('sleep 602'))!]

    for (const stranger of [other.pid!, wrapperPid!])
      await expect(tundra.sessionMemory.endProcess(id, stranger)).rejects.toThrow(
        `no process with the pid ${stranger}`,
      )
    await tundra.sessionMemory.endProcess(id, stubborn)
    expect([stubborn, sibling, pid!, wrapperPid!, other.pid!].map(isAlive)).toEqual([
      false,
      true,
      true,
      true,
      true,
    ])
    await tundra.sessionMemory.endProcess(id, pid!)
    await untilState(service, id, 'exited')
    expect([sibling, other.pid!].map(isAlive)).toEqual([false, true])
  },
)

test.for([BASH, ZSH, FISH])(
  '$name: an rc file that runs tmux gets one hint, whose guard works',
  async ({ shell, rcFile, preamble }, { sandbox }) => {
    sandbox.writeSettings({ shell })
    const writeRc = (line: string) => writeHomeFile(sandbox, rcFile, `${preamble}\n${line}\n`)
    // The shell in the user's own tmux must not read the rc file and start another.
    writeHomeFile(sandbox, '.tmux.conf', 'set -g default-command cat\n')
    const { service, tundra, notices } = await openWindow(sandbox)
    const untilInTmux = (id: string) =>
      expect.poll(() => service.sessions.monitor.get(id)?.program).toBe('tmux')

    writeRc('')
    const byHand = await tundra.sessions.create({})
    await service.sessions.enterAtPrompt(byHand.id, 'exec tmux')
    await untilInTmux(byHand.id)
    await service.sessions.monitor.current('local')
    expect(notices).toEqual([])

    writeRc('exec tmux')
    for (const { id } of [await tundra.sessions.create({}), await tundra.sessions.create({})])
      await untilInTmux(id)
    await expect.poll(() => notices).toMatchObject([{ detail: expect.stringContaining(`~/${rcFile}`) }])

    writeRc(notices[0]!.detail!.split('\n').at(-1)!)
    const guarded = await tundra.sessions.create({})
    await untilState(service, guarded.id, 'idle')
    expect(service.sessions.monitor.get(guarded.id)?.program).toBe(shell)
    expect(notices).toHaveLength(1)
  },
)
