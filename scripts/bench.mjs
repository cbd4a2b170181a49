import { ensureBuild } from './setup/build.mjs'
import { run } from './setup/commands.mjs'
import { ensureDependencies } from './setup/dependencies.mjs'
import { withAnyDisplay } from './setup/display.mjs'
import { benchRequirements } from './setup/requirements.mjs'
import { runScript } from './setup/script.mjs'

await runScript(async () => {
  await ensureDependencies(benchRequirements)
  await ensureBuild()
  return withAnyDisplay((env) =>
    run(process.execPath, ['--import', 'tsx', 'bench/index.ts', ...process.argv.slice(2)], { env }),
  )
})
