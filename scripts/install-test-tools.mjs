// Installs only the system packages that the tests need, so that the tests themselves can run without root.
import { testRequirements } from './setup/requirements.mjs'
import { runScript } from './setup/script.mjs'
import { ensureSystemPackages } from './setup/system-packages.mjs'

await runScript(async () => {
  await ensureSystemPackages(testRequirements)
  return 0
})
