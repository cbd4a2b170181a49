import { ensureBuild } from './setup/build.mjs'
import { run } from './setup/commands.mjs'
import { ensureDependencies } from './setup/dependencies.mjs'
import { requireDisplay } from './setup/display.mjs'
import { electronEnvironment, electronExecutable, mustDisableSandbox } from './setup/electron.mjs'
import { projectRoot } from './setup/project.mjs'
import { appRequirements } from './setup/requirements.mjs'
import { runScript } from './setup/script.mjs'

await runScript(async () => {
  requireDisplay()
  await ensureDependencies(appRequirements)
  await ensureBuild()

  const sandbox = mustDisableSandbox() ? ['--no-sandbox'] : []
  return run(electronExecutable(), [projectRoot, ...sandbox, ...process.argv.slice(2)], {
    // npm moves to the project's root; a relative TUNDRA_HOME means where the user was.
    cwd: process.env.INIT_CWD ?? process.cwd(),
    env: electronEnvironment(),
  })
})
