import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { canInstallCondaElectron, installCondaElectron } from './conda-electron.mjs'
import { inProject } from './project.mjs'
import { say, ScriptFailure } from './script.mjs'

const electronPackage = inProject('node_modules/electron')
const pathFile = join(electronPackage, 'path.txt')

export function electronExecutable() {
  return join(electronPackage, 'dist', readFileSync(pathFile, 'utf8'))
}

/** Chromium refuses to start its sandbox as root. Everyone else keeps it. */
export function mustDisableSandbox() {
  return process.getuid?.() === 0
}

export async function ensureElectron() {
  if (existsSync(pathFile) && existsSync(electronExecutable())) return

  say('downloading Electron')
  const official = spawnSync(process.execPath, [join(electronPackage, 'install.js')], {
    stdio: ['ignore', 'inherit', 'pipe'],
    encoding: 'utf8',
  })
  if (official.status === 0) return

  if (!canInstallCondaElectron()) {
    throw new ScriptFailure(
      `Electron could not be downloaded, and the fallback needs micromamba on Linux x64.\n${official.stderr}`,
    )
  }
  say('the official download failed; using Electron 41 from conda-forge, which is for development only')
  await installCondaElectron(electronPackage)
}

/** Editors built on Electron leave ELECTRON_RUN_AS_NODE set, which would start ours as plain Node. */
export function electronEnvironment() {
  return { ...process.env, ELECTRON_RUN_AS_NODE: undefined }
}
