import { run, runOrFail } from './setup/commands.mjs'
import { ensureDependencies } from './setup/dependencies.mjs'
import { requireDisplay } from './setup/display.mjs'
import { electronEnvironment, mustDisableSandbox } from './setup/electron.mjs'
import { packageBin } from './setup/project.mjs'
import { appRequirements } from './setup/requirements.mjs'
import { runScript } from './setup/script.mjs'

await runScript(async () => {
  requireDisplay()
  await ensureDependencies(appRequirements)
  // Terminals have `tundra` on their PATH, and electron-vite does not build it.
  await runOrFail('npm', ['run', '--silent', 'build:cli'])

  const sandbox = mustDisableSandbox() ? ['--noSandbox'] : []
  return run(packageBin('electron-vite'), ['dev', '--watch', ...sandbox, '--', ...process.argv.slice(2)], {
    env: electronEnvironment(),
  })
})
