import { provideAgentClis } from './setup/agent-clis.mjs'
import { ensureBuild } from './setup/build.mjs'
import { run } from './setup/commands.mjs'
import { ensureDependencies } from './setup/dependencies.mjs'
import { withAnyDisplay } from './setup/display.mjs'
import { runOffline } from './setup/offline.mjs'
import { benchRequirements } from './setup/requirements.mjs'
import { runScript } from './setup/script.mjs'

await runScript(async () => {
  await ensureDependencies(benchRequirements)
  await ensureBuild()
  const args = ['--import', 'tsx', 'bench/index.ts', ...process.argv.slice(2)]
  if (!args.includes('working-day')) return withAnyDisplay((env) => run(process.execPath, args, { env }))
  const TUNDRA_BENCH_AGENTS_DIR = await provideAgentClis()
  return withAnyDisplay((env) => runOffline([process.execPath, ...args], { ...env, TUNDRA_BENCH_AGENTS_DIR }))
})
