// One lane of faults. scripts/setup/fault-lane.mjs starts it, in namespaces of its own.
import { mkdirSync, writeFileSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import pTimeout from 'p-timeout'
import { createSandbox } from '../../src/core/testing/sandbox'
import { ACTIONS, race, RACERS } from './actions'
import { Chance } from './chance'
import { checkEverything } from './checks'
import { DISK_FAULTS } from './disk-faults'
import { Machine } from './machine'
import { PROCESS_FAULTS } from './process-faults'
import { Rig } from './rig'
import { WATCHER_FAULTS } from './watcher-faults'

interface Plan {
  seed: number
  faults: number
  minutes: number
  tmuxDir: string
  only: string[]
  /** Some faults land in the middle of a CLI call. Where in it is up to the scheduler, not the seed. */
  races: boolean
  outerMounts: string
}

const FAULTS = { ...PROCESS_FAULTS, ...DISK_FAULTS, ...WATCHER_FAULTS }
const LONGEST_FAULT_MS = 120_000
/** A call that ended would give back a pty, or room on the disk. */
const NEVER_RACED = ['no-ptys', 'full-disk']
/** These take several times as long as the rest, so they come a third as often. */
const COSTLY = ['kill-app', 'kill-renderer', 'urandom', ...Object.keys(WATCHER_FAULTS)]

const withDeadline = <T>(work: Promise<T>, milliseconds: number, message: string) =>
  pTimeout(work, { milliseconds, message })

const plan: Plan = JSON.parse(process.argv[2]!)
const kinds = plan.only.length > 0 ? plan.only : Object.keys(FAULTS)
const unknown = kinds.find((kind) => !FAULTS[kind])
if (unknown) {
  console.error(`${unknown} is not a kind of fault. Choose from: ${Object.keys(FAULTS).join(', ')}`)
  process.exit(2)
}

const sandbox = createSandbox({ tmuxDir: plan.tmuxDir })
const version = sandbox.tmux('-V').trim()
const rig = new Rig(sandbox, new Machine(sandbox, plan.outerMounts))
const passed = new Map<string, number[]>()
const say = (text: string) => console.log(`${version}: ${text}`)

async function injectFault(kind: string, chance: Chance) {
  const action = chance.pick(Object.keys(ACTIONS))
  const racer = chance.below(3) === 0 && chance.pick(RACERS)
  const headStartMs = chance.below(400)
  rig.story.push(action)
  await ACTIONS[action]!(rig, chance)
  await rig.expectSaved()
  await rig.forgetMessages()

  const isRaced = racer && plan.races && !NEVER_RACED.includes(kind)
  rig.story.push(isRaced ? `${kind} during tundra ${racer.join(' ')}` : kind)
  const fault = setTimeout(isRaced ? headStartMs : 0).then(() => FAULTS[kind]!(rig, chance))
  await Promise.all([fault, isRaced && race(rig, racer)])
  await checkEverything(rig)
}

/** Every kind comes once before any comes again. */
function* dealKinds(): Generator<string, never> {
  const chance = new Chance(`${plan.seed} deck`)
  const cheap = kinds.filter((kind) => !COSTLY.includes(kind))
  yield* chance.shuffled(kinds)
  for (;;) yield* chance.shuffled([...kinds, ...cheap, ...cheap])
}

async function torture() {
  await rig.start()
  await checkEverything(rig)
  const deck = dealKinds()
  for (let done = 0; done < plan.faults; done++) {
    const kind = deck.next().value
    const startedAt = performance.now()
    rig.story = [`fault ${done + 1}`]
    await withDeadline(injectFault(kind, new Chance(`${plan.seed} ${done}`)), LONGEST_FAULT_MS, 'It hung')
    passed.set(kind, [...(passed.get(kind) ?? []), performance.now() - startedAt])
    if ((done + 1) % 50 === 0) say(`${done + 1} faults passed`)
  }
  rig.story = ['the last reading of the logs']
  for (const printer of rig.printers) await printer.checkWholeLog()
}

async function reportFailure(error: unknown) {
  const evidence = `test-results/faults-${plan.seed}`
  console.error(error)
  say(`FAILED at ${rig.story.join(', ')}. The logs and a screenshot are in ${evidence}`)
  const options = [`--seed ${plan.seed} --faults ${plan.faults} --tmux ${plan.tmuxDir ? 'new' : 'system'}`]
  say(`repeat with: npm run test:faults -- ${[...options, ...plan.only].join(' --only ')}`)
  mkdirSync(evidence, { recursive: true })
  writeFileSync(`${evidence}/app.log`, rig.appLog())
  for (const printer of rig.printers ?? []) {
    const lines = await withDeadline(printer.recentLines(), 5000, 'No answer').catch(() => [])
    writeFileSync(`${evidence}/${printer.id}.txt`, lines.join('\n'))
  }
  await rig.app.page?.screenshot({ path: `${evidence}/window.png`, timeout: 5000 }).catch(() => {})
}

const interrupted = new Promise((_, reject) => {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => reject(new Error(signal)))
})
try {
  await withDeadline(Promise.race([torture(), interrupted]), plan.minutes * 60_000, 'The time is up')
} catch (error) {
  process.exitCode = 1
  await reportFailure(error)
} finally {
  for (const [kind, times] of [...passed].toSorted(([a], [b]) => a.localeCompare(b))) {
    const seconds = times.reduce((sum, ms) => sum + ms) / times.length / 1000
    say(`${kind} passed ${times.length} times, in ${seconds.toFixed(1)} s each`)
  }
  while (rig.machine.unmount());
  await sandbox.dispose()
}
process.exit()
