// npm runs this before it packs the project, also when it installs from git.
import { ensureBuild } from './setup/build.mjs'
import { runScript } from './setup/script.mjs'

await runScript(async () => {
  await ensureBuild()
  return 0
})
