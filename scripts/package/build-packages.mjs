import { findOnPath, runOrFail } from '../setup/commands.mjs'
import { electronRuntime } from '../setup/electron.mjs'
import { packageBin } from '../setup/project.mjs'
import { say } from '../setup/script.mjs'
import { requireTmux } from '../setup/tmux.mjs'

/**
 * Packages what is in out/, with the Electron that the tests run on.
 * @param {string[]} args for electron-builder: targets first, if any, then options
 */
export async function buildPackages(args) {
  // Set-up has warned of a missing tmux. Only a Mac package, whose tmux is untested, may go without it.
  if (process.platform === 'linux') requireTmux()
  const { folder, version, isOfficial } = electronRuntime()
  const namesTargets = args[0] !== undefined && !args[0].startsWith('-')
  // The tools for deb and AppImage come from where the official Electron could not be downloaded.
  const targets = isOfficial || namesTargets ? [] : ['tar.gz']
  if (targets.length > 0)
    say(`Electron ${version} is the fallback: building only the tar.gz, not for release`)

  const platform = process.platform === 'darwin' ? '--mac' : '--linux'
  const runtime = [`--config.electronDist=${folder}`, `--config.electronVersion=${version}`]
  await runOrFail(packageBin('electron-builder'), [platform, ...targets, ...args, ...runtime], {
    // At its default level, 7-Zip spends minutes on a tar.gz that is 6% smaller.
    env: {
      ELECTRON_BUILDER_7ZIP_PATH: findOnPath('7za'),
      ELECTRON_BUILDER_COMPRESSION_LEVEL: '3',
      ...process.env,
    },
  })
}
