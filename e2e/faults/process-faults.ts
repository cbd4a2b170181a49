import assert from 'node:assert/strict'
import { existsSync, readdirSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { type Action, checkList, runByCli, sendByCli, withNewTerminal } from './actions'
import { checkTyping } from './checks'
import { findServer } from '../../src/core/testing/sandbox'
import { eventually } from './eventually'
import { stateOf } from './process-state'
import type { Rig } from './rig'

const MINUTE = 60
const DAY = 24 * 60 * MINUTE

async function killControlClient(rig: Rig) {
  process.kill(await rig.controlClientPid(), 'SIGKILL')
  await rig.expectLogged(/connection to tmux was lost, and is back/)
}

async function killApp(rig: Rig) {
  await rig.app.kill()
  // With no app to drain tmux, a program that prints a lot must still not block.
  await rig.printers[0].burst()
  await rig.app.launch()
  await rig.expectLogged(/was killed or crashed/)
}

function loggedBytes({ sandbox }: Rig, id: string) {
  const folder = join(sandbox.dataDir, 'sessions', id, 'output-v1')
  return readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0)
}

export const PROCESS_FAULTS: Record<string, Action> = {
  'kill-app': killApp,

  async 'kill-renderer'(rig) {
    await rig.app.killRenderer()
    await rig.expectNotice(/window crashed[^]*killed/)
  },

  async 'kill-control-client'(rig) {
    // In a burst, tmux has output queued for the client.
    await Promise.all([rig.printers[0].burst(), killControlClient(rig)])
  },

  async 'kill-server'(rig) {
    const { app, pids } = rig
    process.kill(rig.serverPid(), 'SIGKILL')
    await rig.expectNotice(/tmux server ended/)
    await eventually(() => assert.deepEqual([...pids.values()].filter(stateOf), []))
    await Promise.all([
      ...rig.printers.map((printer) => printer.startAgain()),
      app.page.evaluate((id) => window.tundra.sessions.wake(id), rig.idler),
      rig.company.wakeAndPause(),
      checkTyping(rig),
    ])
    for (const id of pids.keys()) await rig.notePid(id)
  },

  async 'stop-server'(rig, chance) {
    const server = rig.serverPid()
    process.kill(server, 'SIGSTOP')
    // Nothing here lets it go on: that is the product's job.
    await chance.pick([checkTyping, sendByCli])(rig)
    await rig.expectTold(/tmux server was stopped/)
    assert.equal(rig.serverPid(), server)
  },

  async 'delete-socket'(rig, chance) {
    const [server, client] = [rig.serverPid(), await rig.controlClientPid()]
    rmSync(findServer(rig.sandbox.dataDir).socket)
    const reconnect = () => rig.killControlClient(client)
    await chance.pick([checkList, runByCli, reconnect, checkTyping])(rig)
    await rig.expectLogged(/socket was deleted/)
    await eventually(() => assert.equal(rig.serverPid(), server))
  },

  async 'clock-jump'(rig, chance) {
    const { app, machine, sandbox } = rig
    const seconds = chance.pick([1, -1]) * chance.pick([45 * MINUTE, DAY, 400 * DAY])
    for (const [ahead, jump] of [
      [seconds, seconds],
      [0, -seconds],
    ] as const) {
      machine.setClock(ahead)
      const inTmux = Number(sandbox.tmux('display', '-p', '%s'))
      for (const now of [inTmux, (await app.page.evaluate(() => Date.now())) / 1000])
        assert.ok(Math.abs(now - Date.now() / 1000 - ahead) < 5 * MINUTE, 'The clock did not move')
      const [outlook] = await app.page.evaluate((id) => window.tundra.sessionMemory.outlooks([id]), rig.idler)
      assert.notEqual(outlook!.decision.kind, 'act', 'A jump of the clock counts as idle time')
      if (ahead !== 0) await chance.pick([checkTyping, sendByCli, runByCli])(rig)
      await rig.expectLogged(jump > 0 ? /clock jumped forward/ : /clock jumped back/)
    }
  },

  urandom: (rig) =>
    withNewTerminal(rig, async (id) => {
      const terminal = rig.app.terminal(id)
      await terminal.run('cat /dev/urandom')
      await eventually(() => assert.ok(loggedBytes(rig, id) > 2 ** 19))
      await eventually(async () => assert.match((await terminal.node.getAttribute('aria-label'))!, /cat/))
      await rig.printers[1].check()
      // The noise holds queries, whose answers land on the next command line.
      const proof = join(rig.sandbox.home, id)
      await eventually(async () => {
        if (existsSync(proof)) return
        await rig.app.page.keyboard.press('Control+c')
        await terminal.run(`: >${proof}`)
        assert.fail('The shell does not come back')
      })
    }),

  async 'no-ptys'(rig, chance) {
    const { app, machine, sandbox } = rig
    const cause = /no pseudo-terminals left/
    const sessions = join(sandbox.dataDir, 'sessions')
    const litter = () => readdirSync(sessions).filter((id) => !existsSync(join(sessions, id, 'record.json')))
    const before = litter()
    machine.takeEveryPty()
    if (chance.pick(['app', 'cli']) === 'cli') await assert.rejects(app.cli('run', '--', 'true'), cause)
    else await app.shortcut('T').then(() => rig.expectNotice(cause))
    await checkTyping(rig)
    machine.releasePtys()
    await eventually(() =>
      assert.deepEqual(
        litter().filter((id) => !before.includes(id)),
        [],
      ),
    )
  },
}
