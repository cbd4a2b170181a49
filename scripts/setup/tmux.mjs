// Fetches the tmux that Tundra brings along, into a folder that works wherever it is copied.
import { spawnSync } from 'node:child_process'
import {
  chmodSync,
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { isOnPath, outputOf } from './commands.mjs'
import { inProject } from './project.mjs'
import { say, ScriptFailure } from './script.mjs'

/** @typedef {{ name: string, fn: string, url: string, sha256: string }} CondaPackage */

const version = '3.6a'
const platform = `${process.platform}-${process.arch}`
const tmuxFolder = inProject('vendor/tmux', platform)

/**
 * The conda-forge builds for each platform, with their SHA-256. Only linux-x64 has been fetched and run, so the
 * others have no pins yet: they take the newest build of this version, checked against the channel's own hash.
 * @type {Record<string, Record<string, string> | undefined>}
 */
const pinsByPlatform = {
  'linux-x64': {
    'tmux=3.6a=hb764a82_0': '2bd7203adb058e8fbf377d21700e438fee031b60fb5fbadb4756bc65a749dad0',
    'libevent=2.1.12=h5348a74_2': 'f874779772878f3b509c607de9089c282f71232fde4cac876fc660d29670f28d',
    'ncurses=6.6=hdb14827_1': '5d46557214ed184381dafe835b7c94a474a1c3b307a08a250b1ea4779b44ffb3',
  },
  'linux-arm64': {},
  'darwin-arm64': {},
  'darwin-x64': {},
}

// tmux links against nothing else but the system's C library. Only the macOS build uses utf8proc.
const packageNames = ['tmux', 'libevent', 'ncurses', 'libutf8proc']

// A tmux client refuses to attach from a terminal that it has no description of.
const terminals = `
  xterm xterm-256color xterm-color xterm-direct linux vt100 vt220 ansi dumb
  screen screen-256color screen.xterm-256color tmux tmux-256color tmux-direct
  alacritty foot ghostty kitty konsole-256color putty putty-256color rxvt rxvt-256color
  st-256color vte-256color wezterm`
  .trim()
  .split(/\s+/)
// These terminals call themselves by another name than ncurses has for them.
const terminalAliases = {
  'xterm-ghostty': 'ghostty',
  'xterm-kitty': 'kitty',
  'rxvt-unicode': 'rxvt',
  'rxvt-unicode-256color': 'rxvt-256color',
}

export function hasOwnTmux() {
  const file = join(tmuxFolder, 'VERSION')
  return existsSync(file) && readFileSync(file, 'utf8') === version
}

/** Fetches our tmux if it is not here yet. Where it cannot be had, the system's has to do. */
export function provideTmux() {
  try {
    requireTmux()
  } catch (error) {
    if (!(error instanceof ScriptFailure)) throw error
    say(`WARNING: ${error.message}\nGoing on without it: Tundra will need the system's tmux.`)
  }
}

/** Fetches our tmux if it is not here yet, and fails where it cannot be had. */
export function requireTmux() {
  if (hasOwnTmux()) return
  const pins = pinsByPlatform[platform]
  if (!pins) throw failure(`there is no build of it for ${platform}`)
  if (!isOnPath('micromamba')) throw failure('micromamba is not installed')

  say(`fetching tmux ${version} from conda-forge`)
  mkdirSync(dirname(tmuxFolder), { recursive: true })
  const scratch = mkdtempSync(inProject('vendor/fetching-'))
  try {
    const staged = join(scratch, 'tmux')
    assemble(download(findPackages(pins, scratch), scratch), staged)
    if (outputOf(join(staged, 'bin/tmux'), ['-V']).trim() !== `tmux ${version}`)
      throw failure('it does not run on this system')
    publish(staged)
  } finally {
    rmSync(scratch, { recursive: true, force: true })
  }
}

/**
 * Tests run on our tmux and on the system's. CI may not leave either out.
 * @returns {string | null} the folder of our tmux's binary
 */
export function tmuxForTests() {
  if (hasOwnTmux()) return join(tmuxFolder, 'bin')
  if (process.env.CI === 'true') throw new ScriptFailure(`CI must test on tmux ${version}, which is not here`)
  say(`WARNING: THE TESTS ON TMUX ${version} WILL BE SKIPPED.`)
  return null
}

/** @param {string} reason */
function failure(reason) {
  return new ScriptFailure(`tmux ${version} cannot be fetched: ${reason}`)
}

/**
 * @param {string[]} args for `micromamba create`
 * @param {string} scratch
 * @param {NodeJS.ProcessEnv} [env]
 */
function createEnvironment(args, scratch, env) {
  const command = ['create', '--yes', '--prefix', join(scratch, 'prefix'), ...args]
  const { status, stdout, stderr } = spawnSync('micromamba', command, { encoding: 'utf8', env })
  if (status !== 0) throw failure(`micromamba failed.\n${stderr || stdout}`.trim())
  return stdout
}

/**
 * @param {Record<string, string>} pins
 * @param {string} scratch
 */
function findPackages(pins, scratch) {
  const specs = [`tmux=${version}`, ...Object.keys(pins)]
  const source = ['--override-channels', '--channel', 'conda-forge']
  /** @type {CondaPackage[]} */
  const solved = JSON.parse(createEnvironment(['--dry-run', '--json', ...source, ...specs], scratch)).actions
    .LINK
  const packages = solved.filter(({ name }) => packageNames.includes(name))
  const hashes = Object.values(pins)
  const changed = packages.find(({ sha256 }) => hashes.length > 0 && !hashes.includes(sha256))
  if (changed) throw failure(`${changed.fn} has the SHA-256 ${changed.sha256}, which is not the pinned one`)
  return packages
}

/**
 * @param {CondaPackage[]} packages
 * @param {string} scratch
 * @returns {Record<string, string>} each package's folder as unpacked, before a path of this machine is written in
 */
function download(packages, scratch) {
  // micromamba checks each download against the hash in the list.
  const list = join(scratch, 'explicit.txt')
  writeFileSync(list, `@EXPLICIT\n${packages.map(({ url, sha256 }) => `${url}#${sha256}\n`).join('')}`)
  const env = { ...process.env, CONDA_PKGS_DIRS: join(scratch, 'downloads') }
  createEnvironment(['--quiet', '--file', list], scratch, env)

  const records = join(scratch, 'prefix/conda-meta')
  return Object.fromEntries(
    readdirSync(records)
      .filter((name) => name.endsWith('.json'))
      .map((name) => JSON.parse(readFileSync(join(records, name), 'utf8')))
      .map((record) => [record.name, record.extracted_package_dir]),
  )
}

/**
 * @param {Record<string, string>} unpacked
 * @param {string} staged
 */
function assemble(unpacked, staged) {
  /** @type {(from: string, to: string, mode: number) => void} */
  const copy = (from, to, mode) => {
    mkdirSync(dirname(join(staged, to)), { recursive: true })
    copyFileSync(from, join(staged, to))
    chmodSync(join(staged, to), mode)
  }

  const libraryFolders = Object.values(unpacked)
    .map((folder) => join(folder, 'lib'))
    .filter(existsSync)
  // A program holds the file names of the libraries that it loads, and so does each of those.
  const programs = new Set(['bin/tmux'])
  copy(`${unpacked.tmux}/bin/tmux`, 'bin/tmux', 0o755)
  for (const program of programs) {
    const content = readFileSync(join(staged, program))
    for (const folder of libraryFolders)
      for (const name of readdirSync(folder)) {
        if (!/\.(so\.\d+|\d+\.dylib)$/.test(name) || !content.includes(`${name}\0`)) continue
        copy(join(folder, name), `lib/${name}`, 0o755)
        programs.add(`lib/${name}`)
      }
  }

  // This ncurses files an entry under the hex code of its first letter.
  const entry = (/** @type {string} */ name) => `terminfo/${name.charCodeAt(0).toString(16)}/${name}`
  const sources = { ...Object.fromEntries(terminals.map((name) => [name, name])), ...terminalAliases }
  for (const [name, source] of Object.entries(sources)) {
    const from = `${unpacked.ncurses}/share/${entry(source)}`
    if (!existsSync(from)) throw failure(`its ncurses has no ${entry(source)}`)
    copy(from, entry(name), 0o644)
  }

  for (const [name, folder] of Object.entries(unpacked))
    cpSync(join(folder, 'info/licenses'), join(staged, 'licenses', name), { recursive: true })
  writeFileSync(join(staged, 'VERSION'), version)
}

/** @param {string} staged */
function publish(staged) {
  if (existsSync(tmuxFolder) && !hasOwnTmux()) renameSync(tmuxFolder, `${staged}-old`)
  try {
    renameSync(staged, tmuxFolder)
  } catch (error) {
    // Another set-up may have finished first.
    if (!hasOwnTmux()) throw error
  }
}
