import { existsSync, mkdirSync, mkdtempSync, renameSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { isOnPath, runOrFail } from './commands.mjs'
import { inCache } from './project.mjs'
import { say, ScriptFailure } from './script.mjs'

const version = '3.6a'
// Holds nothing but a link to tmux, because tests put it at the front of PATH.
const linkFolder = inCache(`tmux-${version}`)

/**
 * Provides a recent tmux for the tests that run on it as well as on the system's.
 * @returns {Promise<NodeJS.ProcessEnv>} the variable that tells them where it is
 */
export async function provideNewTmux() {
  if (!existsSync(join(linkFolder, 'tmux'))) {
    if (!isOnPath('micromamba')) {
      const problem = `micromamba is not installed, so tmux ${version} cannot be fetched`
      if (process.env.CI === 'true') throw new ScriptFailure(`${problem}, and CI must test on it`)
      say(`WARNING: ${problem}. THE TESTS ON TMUX ${version} WILL BE SKIPPED.`)
      return {}
    }
    await install()
  }
  return { TUNDRA_TEST_NEW_TMUX_DIR: linkFolder }
}

async function install() {
  say(`installing tmux ${version} from conda-forge`)
  mkdirSync(linkFolder, { recursive: true })
  // A conda environment cannot be moved. Only the link is, so an install is never seen half done.
  const folder = mkdtempSync(`${linkFolder}-`)
  const prefix = join(folder, 'env')
  const source = ['--override-channels', '--channel', 'conda-forge', `tmux=${version}`]
  await runOrFail('micromamba', ['create', '--yes', '--quiet', '--prefix', prefix, ...source])
  symlinkSync(join(prefix, 'bin/tmux'), join(folder, 'tmux'))
  renameSync(join(folder, 'tmux'), join(linkFolder, 'tmux'))
}
