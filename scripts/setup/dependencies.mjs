import { ensureElectron } from './electron.mjs'
import { ensureNpmPackages } from './npm-packages.mjs'
import { ensureSystemPackages } from './system-packages.mjs'
import { provideTmux } from './tmux.mjs'

/**
 * Takes a fresh clone to where it can be built and run. Each step needs the one before it.
 * @param {import('./requirements.mjs').Requirement[]} requirements
 */
export async function ensureDependencies(requirements) {
  provideTmux()
  await ensureSystemPackages(requirements)
  await ensureNpmPackages()
  await ensureElectron()
}
