// Lets programs run away in real memory cgroups, beside the real app. See docs/internals/memory.md.
//   npm run test:pressure
//   npm run test:pressure -- --seed 7 --runs 1 --fast 0
import { randomInt } from 'node:crypto'
import { parseArgs } from 'node:util'
import { ensureBuild } from './setup/build.mjs'
import { run } from './setup/commands.mjs'
import { ensureDependencies } from './setup/dependencies.mjs'
import { packageBin } from './setup/project.mjs'
import { testRequirements } from './setup/requirements.mjs'
import { runScript, say, ScriptFailure } from './setup/script.mjs'

const usage = 'usage: npm run test:pressure -- [--runs N] [--fast N] [--seed N] [--lanes N]'

function readPlan() {
  try {
    const { values } = parseArgs({
      options: {
        runs: { type: 'string', default: '200' },
        fast: { type: 'string', default: '12' },
        seed: { type: 'string', default: String(randomInt(1, 1e9)) },
        lanes: { type: 'string', default: '3' },
      },
    })
    for (const [name, value] of Object.entries(values))
      if (!/^\d{1,9}$/.test(value)) throw new Error(`--${name} must be a whole number`)
    const plan = { runs: +values.runs, fastRuns: +values.fast, seed: +values.seed, lanes: +values.lanes }
    if (plan.lanes === 0 || plan.runs + plan.fastRuns === 0) throw new Error('there is nothing to run')
    return plan
  } catch (error) {
    throw new ScriptFailure(`${error instanceof Error ? error.message : String(error)}\n${usage}`, 2)
  }
}

await runScript(async () => {
  const plan = readPlan()
  await ensureDependencies(testRequirements)
  await ensureBuild()

  const env = { ...process.env, TUNDRA_PRESSURE_PLAN: JSON.stringify(plan) }
  const args = ['test', 'e2e/pressure/runs.spec.ts', '--workers', String(plan.lanes)]
  if ((await run(packageBin('playwright'), args, { env })) !== 0)
    throw new ScriptFailure(
      `a run failed, with --seed ${plan.seed}. Its own seed, with --runs 1 --fast 0, repeats it`,
    )
  say(`all ${plan.runs} runs and ${plan.fastRuns} fast ones passed, with --seed ${plan.seed}`)
  return 0
})
