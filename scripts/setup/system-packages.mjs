import { isOnPath, outputOf, runOrFail } from './commands.mjs'
import { say, ScriptFailure } from './script.mjs'

/** @typedef {import('./requirements.mjs').Requirement} Requirement */

/**
 * Installs what is missing when root on Debian, and otherwise fails with the command to run.
 * @param {Requirement[]} requirements
 */
export async function ensureSystemPackages(requirements) {
  const missing = requirements.filter((requirement) => applies(requirement) && !requirement.isPresent())
  if (missing.length === 0) return

  if (process.platform === 'darwin') {
    throw new ScriptFailure(`some programs are missing. Run: brew install ${names(missing, 'brew')}`)
  }
  if (!isOnPath('apt-get')) {
    throw new ScriptFailure(
      `install your system's equivalent of these Debian packages: ${names(missing, 'apt')}`,
    )
  }
  if (process.getuid?.() !== 0) {
    const command = ['sudo apt-get', ...aptInstallArguments(missing)].join(' ')
    throw new ScriptFailure(`some system packages are missing. Run: ${command}`)
  }

  say(`installing ${names(missing, 'apt')}`)
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' }
  await runOrFail('apt-get', ['update', '-qq'], { env })
  await runOrFail('apt-get', [...aptInstallArguments(missing), '-qq', '-o', 'DPkg::Lock::Timeout=300'], {
    env,
  })
}

/** @param {Requirement} requirement */
function applies(requirement) {
  return process.platform === 'linux' || requirement.brew !== undefined
}

/**
 * @param {Requirement[]} requirements
 * @param {'apt' | 'brew'} installer
 */
function names(requirements, installer) {
  return [...new Set(requirements.map((requirement) => requirement[installer]))].join(' ')
}

/** @param {Requirement[]} requirements */
function aptInstallArguments(requirements) {
  const packages = new Set(requirements.map(({ apt }) => currentAptName(apt)))
  return ['install', '-y', '--no-install-recommends', ...packages]
}

/**
 * Debian 13 and Ubuntu 24.04 add "t64" to the names of some libraries.
 * @param {string} name
 */
function currentAptName(name) {
  const renamed = `${name}t64`
  return name.startsWith('lib') && outputOf('apt-cache', ['show', renamed]) !== '' ? renamed : name
}
