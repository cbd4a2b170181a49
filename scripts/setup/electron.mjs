import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { canInstallCondaElectron, installCondaElectron } from './conda-electron.mjs'
import { inPackage } from './project.mjs'
import { say, ScriptFailure } from './script.mjs'

/** @param {...string} parts */
const inElectron = (...parts) => inPackage('electron', ...parts)

export function electronExecutable() {
  return inElectron('dist', readFileSync(inElectron('path.txt'), 'utf8'))
}

export function electronRuntime() {
  const version = readFileSync(inElectron('dist/version'), 'utf8').trim()
  const wanted = JSON.parse(readFileSync(inElectron('package.json'), 'utf8')).version
  return { folder: inElectron('dist'), version, isOfficial: version === wanted }
}

/** Chromium refuses to start its sandbox as root. Everyone else keeps it. */
export function mustDisableSandbox() {
  return process.getuid?.() === 0
}

export async function ensureElectron() {
  if (existsSync(inElectron('path.txt')) && existsSync(electronExecutable())) return

  say('downloading Electron')
  const official = spawnSync(process.execPath, [inElectron('install.js')], {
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
  await installCondaElectron(inElectron())
}

/** Editors built on Electron leave ELECTRON_RUN_AS_NODE set, which would start ours as plain Node. */
export function electronEnvironment() {
  return { ...process.env, ELECTRON_RUN_AS_NODE: undefined }
}
