import { existsSync, readFileSync } from 'node:fs'
import { runOrFail } from './commands.mjs'
import { inProject } from './project.mjs'
import { say } from './script.mjs'

/** @typedef {Record<string, { version?: string, integrity?: string, optional?: boolean }>} LockedPackages */

export async function ensureNpmPackages() {
  if (!matchesLockfile()) {
    say('installing npm packages')
    // Under `npm install -g`, the environment would make this one global too.
    await runOrFail('npm', ['ci', '--include=dev', '--no-audit', '--no-fund', '--global=false'])
  }
}

function matchesLockfile() {
  // npm's own record of what it installed, written once an install has succeeded.
  const record = inProject('node_modules/.package-lock.json')
  if (!existsSync(record)) return false

  const installed = readPackages(record)
  const locked = readPackages(inProject('package-lock.json'))
  delete locked[''] // the project itself

  return (
    Object.keys(installed).every((path) => path in locked) &&
    Object.entries(locked).every(([path, wanted]) => {
      const found = installed[path]
      // Optional packages for other platforms are locked but never installed.
      if (!found) return wanted.optional === true
      return found.version === wanted.version && found.integrity === wanted.integrity
    })
  )
}

/**
 * @param {string} lockfile
 * @returns {LockedPackages}
 */
function readPackages(lockfile) {
  return JSON.parse(readFileSync(lockfile, 'utf8')).packages
}
