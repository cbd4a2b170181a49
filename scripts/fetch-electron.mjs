// The `tundra` that npm installed runs this the first time that it opens the app.
import { ensureElectron } from './setup/electron.mjs'
import { runScript } from './setup/script.mjs'
import { provideTmux } from './setup/tmux.mjs'

await runScript(async () => {
  await ensureElectron()
  // A tarball carries only the tmux of the platform that packed it.
  provideTmux()
  return 0
})
