// Tortures the real app, in one lane for each tmux version. See docs/internals/testing.md.
//   npm run test:faults -- --faults 1000 --minutes 40
//   npm run test:faults -- --seed 7 --tmux new --only full-disk
import { randomInt } from 'node:crypto'
import { parseArgs } from 'node:util'
import { ensureBuild } from './setup/build.mjs'
import { run } from './setup/commands.mjs'
import { ensureDependencies } from './setup/dependencies.mjs'
import { laneArguments, whyNoLanes } from './setup/fault-lane.mjs'
import { testRequirements } from './setup/requirements.mjs'
import { runScript, say, ScriptFailure } from './setup/script.mjs'
import { tmuxForTests } from './setup/tmux.mjs'
import { withVirtualDisplay } from './setup/virtual-display.mjs'

const usage =
  'usage: npm run test:faults -- [--faults N] [--seed N] [--minutes N] [--tmux system|new] [--only KIND]...'

function readOptions() {
  try {
    const { values } = parseArgs({
      options: {
        faults: { type: 'string', default: '100' },
        seed: { type: 'string', default: String(randomInt(1, 1e9)) },
        minutes: { type: 'string', default: '30' },
        tmux: { type: 'string' },
        only: { type: 'string', multiple: true, default: [] },
      },
    })
    for (const name of /** @type {const} */ (['faults', 'seed', 'minutes']))
      if (!/^[1-9]\d{0,8}$/.test(values[name])) throw new Error(`--${name} must be a whole number above 0`)
    if (![undefined, 'system', 'new'].includes(values.tmux)) throw new Error('--tmux must be system or new')
    return values
  } catch (error) {
    throw new ScriptFailure(`${error instanceof Error ? error.message : String(error)}\n${usage}`, 2)
  }
}

/** @param {string | undefined} wanted */
function tmuxFolders(wanted) {
  if (wanted === 'system') return ['']
  const folder = tmuxForTests()
  if (!folder) throw new ScriptFailure('there is no newer tmux. Pass --tmux system to go without it')
  return wanted === 'new' ? [folder] : ['', folder]
}

await runScript(async () => {
  const { faults, seed, minutes, tmux, only } = readOptions()
  const problem = whyNoLanes()
  if (problem) throw new ScriptFailure(`faults cannot be injected here: ${problem}`)
  await ensureDependencies(testRequirements)
  await ensureBuild()

  const folders = tmuxFolders(tmux)
  const codes = await Promise.all(
    folders.map((tmuxDir, lane) => {
      const plan = {
        seed: Number(seed) + lane,
        faults: Math.floor((Number(faults) + lane) / folders.length),
        minutes: Number(minutes),
        tmuxDir,
        only,
        races: true,
      }
      // unshare ignores SIGINT and SIGTERM, so they go to a process group. If this script is killed, so is the lane.
      const command = ['--pdeathsig', 'KILL', 'unshare', ...laneArguments(plan)]
      return withVirtualDisplay((env) => run('setpriv', command, { env, detached: true }))
    }),
  )
  if (codes.some(Boolean)) throw new ScriptFailure(`a lane failed, with --seed ${seed}`)
  say(`all ${faults} faults passed, with --seed ${seed}`)
  return 0
})
