// The reclaimer and the runner, on real sessions. Only the machine's memory is made up.
import { EventEmitter } from 'node:events'
import { expect, onTestFinished } from 'vitest'
import type { Installation } from '../../core/installation'
import { Sessions } from '../../core/sessions/sessions'
import { test } from '../../core/testing/fixtures'
import { untilIdle } from '../../core/testing/shells'
import { defaultSettings, type Settings } from '../../shared/settings'
import type { ViewerMemory } from '../clients/client'
import { Clients } from '../clients/clients'
import { Connections } from '../pty-manager/connections'
import { InputRouter } from '../pty-manager/input-router'
import { Viewers } from '../pty-manager/viewers'
import { Facts } from './facts'
import type { MemoryMonitor } from './memory-monitor'
import { mayEnd } from './memory-pressure'
import { minutes, type SessionFacts } from './policy'
import { isStillDue, Reclaimer } from './reclaimer'
import { PolicyRunner } from './runner'

const MIB = 2 ** 20

async function rig(installation: Installation, changes: Partial<Settings> = {}) {
  const settings = { ...defaultSettings, ...changes }
  const sessions = new Sessions(installation)
  const clients = new Clients()
  const connections = new Connections(installation, sessions.monitor)
  sessions.monitor.start(connections)
  onTestFinished(() => sessions.monitor.dispose().then(() => connections.close()))
  await connections.get('local').connect()
  const input = new InputRouter(sessions, installation.log)
  const viewers = new Viewers({
    sessions,
    connections,
    clients,
    log: installation.log,
    scrollbackLines: () => 100,
  })
  const facts = new Facts({
    sessions,
    clients,
    viewers,
    lastTypedAt: (id) => input.lastTypedAt(id),
    settingsOf: () => settings,
    serverOf: () => undefined,
  })
  const reclaimer = new Reclaimer({
    sessions,
    facts,
    viewers,
    input,
    notify: clients.notify,
    stopperFor: async () => undefined,
  })
  const host = { totalBytes: 1000 * MIB, availableBytes: 10 * MIB, pressure: 'critical' }
  const memory = Object.assign(new EventEmitter(), {
    isShort: true,
    situation: () => ({ host, criticalSamples: 2, budgetBytes: null, awaitedBytes: 0 }),
    withSizes: async (all: SessionFacts[]) =>
      all.map((each) => ({ ...each, memoryBytes: each.state === 'asleep' ? 0 : 500 * MIB })),
    sampleAfterRelief: async () => {},
  }) as unknown as MemoryMonitor
  const pauses = { blamed: () => null, isRelieving: false }
  const runner = new PolicyRunner({
    facts,
    memory,
    pauses,
    reclaimer,
    notify: clients.notify,
    rest: async () => {},
  })

  function openWindow(viewerMemory?: ViewerMemory) {
    const received: { channel: string; payload: unknown }[] = []
    const client = clients.add({
      send: (channel, payload) => received.push({ channel, payload }),
      memory: viewerMemory,
    })
    clients.welcome(client)
    const show = (...ids: string[]) =>
      clients.report(client, { live: ids, onScreen: ids, selected: [], focused: null })
    return {
      client,
      show,
      got: (name: string) => received.flatMap(({ channel, payload }) => (channel === name ? [payload] : [])),
    }
  }
  async function idleShell() {
    const session = await sessions.create({})
    await untilIdle(session)
    await sessions.monitor.current('local')
    return session.id
  }
  const factsOf = async (id: string) => (await facts.gather(() => true)).find((each) => each.id === id)!
  const stateOf = (id: string) => sessions.monitor.require(id).summary.state
  return { sessions, clients, viewers, reclaimer, runner, openWindow, idleShell, factsOf, stateOf }
}

test('a step is checked again just before it is taken, and only one that was tried is in the ledger', async ({
  installation,
}) => {
  const { sessions, reclaimer, openWindow, idleShell, factsOf, stateOf } = await rig(installation)
  const id = await idleShell()
  const step = { session: await factsOf(id), action: 'sleep', reason: 'idle' } as const
  const window = openWindow()
  window.show(id)
  expect([await reclaimer.take([step], isStillDue(0)), stateOf(id)]).toEqual([[], 'idle'])

  window.show()
  const entries = await reclaimer.take([{ ...step, action: 'hibernate' }, step])
  expect(entries).toMatchObject([{ failure: expect.stringContaining('no agent') }, { failure: null }])
  expect(entries[1]!.freedBytes).toBeGreaterThan(0)
  expect([stateOf(id), await sessions.ledger.entries()]).toEqual(['asleep', entries.toReversed()])
})

test('a release takes only the viewers that are parked, and counts what their client gave back', async ({
  installation,
}) => {
  const { viewers, reclaimer, openWindow, idleShell, factsOf } = await rig(installation)
  const id = await idleShell()
  const [showing, parking] = [
    openWindow(),
    openWindow({ measure: async () => 30 * MIB, collect: async () => 22 * MIB }),
  ]
  for (const { client } of [showing, parking]) viewers.view(client, id, false)
  showing.show(id)

  const entries = await reclaimer.take(
    [{ session: await factsOf(id), action: 'release', reason: 'away' }],
    isStillDue(0),
  )
  expect(entries).toMatchObject([{ action: 'release', freedBytes: 8 * MIB }])
  expect([showing, parking].map(({ got }) => got('terminal.onRelease'))).toEqual([[], [id]])
  expect(viewers.of(id).map(({ client }) => client)).toEqual([showing.client])
})

test('a sweep sleeps an idle shell, and leaves one that runs a program', async ({ installation }) => {
  const { sessions, runner, idleShell, stateOf } = await rig(installation, { idleReapMinutes: 0.0001 })
  const [idle, busy] = [await idleShell(), await idleShell()]
  await sessions.send(busy, 'sleep 600\r')
  await expect.poll(() => stateOf(busy)).toBe('running')
  await expect.poll(() => runner.sweep().then(() => stateOf(idle))).toBe('asleep')
  await runner.sweep()
  expect(stateOf(busy)).toBe('running')
})

test('pressure ends nothing while no window is open, and the next window is told', async ({
  installation,
}) => {
  const { sessions, runner, openWindow, stateOf } = await rig(installation)
  const { id } = await sessions.create({ command: ['sleep', '600'] })
  await runner.relieve()
  expect(stateOf(id)).toBe('running')

  const window = openWindow()
  expect(window.got('app.onNotice')).toMatchObject([
    { detail: 'Tundra ends no session while its window is closed.' },
  ])
  runner.lookAgain()
  await runner.relieve()
  expect(stateOf(id)).toBe('asleep')
  expect(window.got('app.onNotice')[1]).toMatchObject({ offer: { kind: 'start-again', line: 'sleep 600' } })
})

test('a step that fails does not spare a session the others', async ({ installation }) => {
  const { sessions, runner, openWindow, idleShell, stateOf } = await rig(installation, {
    idleReapMinutes: 0.0001,
  })
  openWindow()
  const id = await idleShell()
  const reclaim = sessions.reclaim.bind(sessions)
  sessions.reclaim = (which, how) =>
    how.action === 'sleep' ? Promise.reject(new Error('no')) : reclaim(which, how)
  await expect
    .poll(() => runner.sweep().then(() => sessions.ledger.entries()))
    .toMatchObject([{ failure: 'no' }])
  await runner.relieve()
  expect([stateOf(id), (await sessions.ledger.entries()).map(({ action }) => action)]).toEqual([
    'asleep',
    ['end', 'sleep'],
  ])
})

test("a script's input keeps the pressure killer off a session for five minutes", async ({
  installation,
}) => {
  const { sessions, openWindow, factsOf } = await rig(installation)
  openWindow()
  const { id } = await sessions.create({ command: ['cat'] })
  const mayEndAfter = async (ms: number) => mayEnd(await factsOf(id), Date.now() + ms)
  expect(await mayEndAfter(0)).toBe(true)

  await new Sessions(installation).send(id, 'work\r')
  expect([await mayEndAfter(minutes(3)), await mayEndAfter(minutes(6))]).toEqual([false, true])
})
