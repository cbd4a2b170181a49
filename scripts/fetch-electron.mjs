// The `tundra` that npm installed runs this the first time that it opens the app.
import { ensureElectron } from './setup/electron.mjs'
import { allowSpawnHelper } from './setup/npm-packages.mjs'
import { runScript } from './setup/script.mjs'

await runScript(async () => {
  await ensureElectron()
  allowSpawnHelper()
  return 0
})
