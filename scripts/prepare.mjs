// npm runs this after an install in the checkout, and before it packs the project or installs it from git.
import { existsSync } from 'node:fs'
import { undoTemporaryLink } from './package/git-install.mjs'
import { ensureBuild } from './setup/build.mjs'
import { ensureNpmPackages } from './setup/npm-packages.mjs'
import { packageBin } from './setup/project.mjs'
import { runScript } from './setup/script.mjs'
import { provideTmux } from './setup/tmux.mjs'

await runScript(async () => {
  undoTemporaryLink()
  if (!existsSync(packageBin('electron-vite'))) await ensureNpmPackages()
  provideTmux()
  await ensureBuild()
  return 0
})
