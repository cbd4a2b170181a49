// Builds this machine's packages into dist/, or only those named: npm run package -- tar.gz
import { buildPackages } from './package/build-packages.mjs'
import { ensureBuild } from './setup/build.mjs'
import { ensureDependencies } from './setup/dependencies.mjs'
import { packageRequirements } from './setup/requirements.mjs'
import { runScript } from './setup/script.mjs'

await runScript(async () => {
  await ensureDependencies(packageRequirements)
  await ensureBuild()
  await buildPackages(process.argv.slice(2))
  return 0
})
