// The slow tests of installing: through npm, and as an ordinary user.
import { ensureBuild } from './setup/build.mjs'
import { run } from './setup/commands.mjs'
import { ensureDependencies } from './setup/dependencies.mjs'
import { withAnyDisplay } from './setup/display.mjs'
import { packageBin } from './setup/project.mjs'
import { testRequirements } from './setup/requirements.mjs'
import { runScript, ScriptFailure } from './setup/script.mjs'

await runScript(async () => {
  if (process.platform !== 'linux') throw new ScriptFailure('the tests of installing need Linux')
  await ensureDependencies(testRequirements)
  await ensureBuild()
  const args = ['test', '--config', 'e2e/install', ...process.argv.slice(2)]
  return withAnyDisplay((env) => run(packageBin('playwright'), args, { env }))
})
