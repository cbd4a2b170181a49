import { ensureBuild } from './setup/build.mjs'
import { runOrFail } from './setup/commands.mjs'
import { ensureDependencies } from './setup/dependencies.mjs'
import { withAnyDisplay } from './setup/display.mjs'
import { packageBin } from './setup/project.mjs'
import { testRequirements } from './setup/requirements.mjs'
import { runScript, say } from './setup/script.mjs'
import { tmuxForTests } from './setup/tmux.mjs'

await runScript(async () => {
  await ensureDependencies(testRequirements)
  tmuxForTests()

  say('checking format, lint and types')
  await runOrFail(packageBin('oxfmt'), ['--check'])
  await runOrFail('npm', ['run', '--silent', 'lint'])
  await runOrFail('npm', ['run', '--silent', 'typecheck'])
  await ensureBuild()

  await withAnyDisplay(async (env) => {
    await runOrFail(packageBin('vitest'), ['run'], { env })
    // A heavy test takes the whole machine, and would starve any test beside it.
    await runOrFail(packageBin('playwright'), ['test', '--grep-invert', '@heavy'], { env })
    await runOrFail(packageBin('playwright'), ['test', '--grep', '@heavy', '--workers', '1'], { env })
  })
  return 0
})
