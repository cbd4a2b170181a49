// Seeded runs of a runaway among steady bystanders. `npm run test:pressure` sets the plan; without it a few are run.
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { askService, ServiceClient } from '../../src/core/service/socket'
import { isAlive } from '../../src/core/testing/sandbox'
import type { SessionView } from '../../src/shared/session-view'
import { Chance } from '../faults/chance'
import { type App, expect } from '../support/app'
import { LIMIT_MIB, type SmallMachine, test } from './small-machine'

interface Plan {
  /** Run N of the suite has the seed `seed + N`, and is the same run wherever it comes. */
  seed: number
  runs: number
  /** Further runs, in which memory goes faster than a pause is promised to catch. */
  fastRuns: number
  /** How many cgroups run side by side. */
  lanes: number
}

const plan: Plan = JSON.parse(
  process.env.TUNDRA_PRESSURE_PLAN ?? '{"seed":1,"runs":3,"fastRuns":0,"lanes":1}',
)

const SERVERS_MIB = [170, 110, 60]
const FAST_SHARES = [0.3, 1, 5]
const QUICKLY = { intervals: [25], timeout: 40_000 }
/** Long enough for whatever a pause missed to show itself, and for a second pause to follow. */
const WATCH_MS = 700

function drawRun(seed: number, isFast: boolean) {
  const chance = new Chance(String(seed))
  const share = isFast ? chance.pick(FAST_SHARES) : chance.pick([0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.1])
  const rate = share * LIMIT_MIB
  const kind = chance.pick(['loud', 'silent', 'build'] as const)
  const workload =
    kind === 'build'
      ? `build ${rate} ${chance.pick([4, 8, 12])}`
      : `leak ${rate} ${chance.pick([20, 100, 250])} ${kind}`
  return {
    seed,
    isFast,
    workload,
    where: chance.pick(['on screen', 'off screen', 'off screen', 'no window', 'no window'] as const),
    /** A leak starts near the limit, between one and three seconds before a pause is due. */
    room: isFast ? 0.3 : Math.min(0.38, 0.1 + share * (1 + chance.below(20) / 10)),
    /** A steady program that starts just before, and so has grown more of late than the leak has. */
    newcomerMiB: chance.pick([0, 0, 80, 160]),
  }
}
type Run = ReturnType<typeof drawRun>

/** One app in one cgroup, used for run after run. */
class Lane {
  private service!: ServiceClient
  private servers: SessionView[] = []
  private visibleId = ''
  private hasWindow = true
  private hasCrashed = false

  constructor(
    private readonly app: App,
    private readonly machine: SmallMachine,
  ) {}

  async open() {
    this.visibleId = (await this.app.open(this.machine.launch)).id
    this.app.page.on('crash', () => (this.hasCrashed = true))
    this.service = await ServiceClient.connect(this.app.sandbox.dataDir)
  }

  async closeWindow() {
    const { dataDir } = this.app.sandbox
    await this.machine.dropBallast()
    await this.app.quit({ keepsWatcher: true })
    await expect.poll(async () => (await askService(dataDir, 'status'))?.role, QUICKLY).toBe('watcher')
    this.service = await ServiceClient.connect(dataDir)
    await this.service.call('app.connect')
    this.hasWindow = false
  }

  close() {
    this.service.close()
  }

  /** A session that its client says it will place gets no terminal on the canvas, and so is off screen. */
  private start(name: string, line: string) {
    const request = { name, command: ['sh', '-c', line], cwd: this.app.sandbox.home, placed: true }
    return this.service.call('sessions.create', request)
  }

  private async hold(name: string, mebibytes: number) {
    const session = await this.start(name, `exec python3 workload.py hold ${mebibytes}`)
    const screen = async () => JSON.stringify(await this.service.call('terminal.previews', [session.id]))
    await expect.poll(screen, QUICKLY).toContain('holding')
    return session
  }

  /** Read from the disk, so that asking does not make the service notice anything sooner. */
  private recordOf(id: string): { paused?: object } {
    return JSON.parse(readFileSync(join(this.app.sandbox.dataDir, 'sessions', id, 'record.json'), 'utf8'))
  }

  private async startLeak({ where, workload }: Run): Promise<string> {
    const line = `python3 workload.py ${workload}`
    if (where === 'off screen') return (await this.start('leak', line)).id
    // The watcher is not told of a session that a script starts.
    if (where === 'no window') return (await this.app.cli('run', '--wait', '0', '--', 'sh', '-c', line)).id
    await this.app.terminal(this.visibleId).run(`${line}; touch next`)
    return this.visibleId
  }

  private async endLeak(id: string) {
    if (id !== this.visibleId) return this.service.call('sessionMemory.kill', id)
    // Once the shell has been replaced, nothing of the leak is left, even if the kernel took only its parent.
    await this.service.call('sessions.sleep', id)
    await this.service.call('sessions.wake', id)
    await this.app.terminal(id).expectState('idle')
    rmSync(join(this.app.sandbox.home, 'next'), { force: true })
  }

  private async pidsOfTundra() {
    const { tmux } = this.app.sandbox
    return [(await this.service.call('status')).pid, Number(tmux('display', '-p', '#{pid}'))]
  }

  /** Gives the room that was left once the leak had been stopped. */
  async play(run: Run): Promise<number> {
    const { machine, service } = this
    const [kills, startedAt] = [machine.kernelKills(), Date.now()]
    const missing = SERVERS_MIB.filter((size) => !this.servers.some(({ name }) => name === `server ${size}`))
    await machine.leaveRoom(missing.length > 0 ? 0.6 : 0.42)
    for (const size of missing) this.servers.push(await this.hold(`server ${size}`, size))
    const newcomers = run.newcomerMiB ? [await this.hold('newcomer', run.newcomerMiB)] : []
    const bystanders = [...this.servers, ...newcomers]
    const tundra = await this.pidsOfTundra()
    await machine.leaveRoom(run.room)

    const id = await this.startLeak(run)
    const isStopped = () => this.recordOf(id).paused !== undefined || machine.kernelKills() > kills
    await expect.poll(isStopped, { ...QUICKLY, message: 'something stops the leak' }).toBe(true)
    await setTimeout(WATCH_MS)
    const room = machine.room()

    if (!run.isFast) {
      // The leak itself may be ended after its pause, but only where that is allowed.
      const allowed = run.where === 'off screen' ? ['pause', 'end'] : ['pause']
      const wrongSteps = (await service.call('sessionMemory.ledger'))
        .filter(({ at, action }) => at >= startedAt && (action === 'pause' || action === 'end'))
        .filter(({ session, action, failure }) => session !== id || !allowed.includes(action) || failure)
      expect(wrongSteps, 'steps that were wrong or failed').toEqual([])
      expect(machine.kernelKills() - kills, 'kills by the kernel').toBe(0)
      expect(existsSync(join(this.app.sandbox.home, 'next')), 'the rest of the line ran').toBe(false)
      const touched = bystanders.filter((each) => !isAlive(each.pid!) || this.recordOf(each.id).paused)
      expect(
        touched.map(({ name }) => name),
        'bystanders that are paused or gone',
      ).toEqual([])
    }
    expect(await this.pidsOfTundra(), 'the service and tmux live').toEqual(tundra)
    if (this.hasWindow) {
      expect(this.hasCrashed, 'the page has crashed').toBe(false)
      await expect(this.app.terminals).toHaveCount(1)
    }

    // Ending the leak lets it run for a moment.
    await (run.isFast ? machine.dropBallast() : machine.leaveRoom(room + 0.05))
    await Promise.all([
      this.endLeak(id),
      ...newcomers.map((each) => service.call('sessionMemory.kill', each.id)),
    ])
    if (run.isFast) {
      // The kernel may have taken a server, or Tundra paused one.
      this.servers = this.servers.filter(({ pid }) => isAlive(pid!))
      for (const server of this.servers) await service.call('sessions.resume', server.id)
    }
    return room
  }
}

const everyRun = Array.from({ length: plan.runs + plan.fastRuns }, (_, at) =>
  drawRun(plan.seed + at, at >= plan.runs),
)

for (let number = 0; number < plan.lanes; number++) {
  const runs = everyRun.filter((_, at) => at % plan.lanes === number)
  if (runs.length === 0) continue
  test(`lane ${number + 1}: ${runs.length} runaways are stopped, and nothing else is @heavy`, async ({
    app,
    machine,
  }) => {
    test.setTimeout(60_000 + runs.length * 30_000)
    const lane = new Lane(app, machine)
    await lane.open()
    const closed = runs.filter(({ where }) => where === 'no window')
    const rooms: number[] = []
    for (const run of [...runs.filter((each) => !closed.includes(each)), ...closed]) {
      if (run === closed[0]) await lane.closeWindow()
      const title = `seed ${run.seed}${run.isFast ? ', fast' : ''}: ${run.workload}, ${run.where}, from ${Math.round(run.room * 100)}% free`
      const room = await test.step(title, () => lane.play(run))
      if (!run.isFast) rooms.push(room)
      if (process.env.TUNDRA_PRESSURE_PLAN)
        console.log(`${title}: passed, with ${(room * 100).toFixed(1)}% left`)
    }
    lane.close()
    if (rooms.length > 0)
      console.log(`lane ${number + 1}: the least room left was ${(Math.min(...rooms) * 100).toFixed(1)}%`)
  })
}
