import { existsSync } from 'node:fs'
import { isOnPath, outputOf } from './commands.mjs'
import { hasOwnTmux } from './tmux.mjs'

/**
 * @typedef {object} Requirement
 * @property {string} apt the Debian package
 * @property {string} [brew] the Homebrew formula; none when macOS has it built in or does not need it
 * @property {() => boolean} isPresent
 */

const systemTmux = program('tmux', { apt: 'tmux', brew: 'tmux' })

/** @type {Requirement[]} */
export const appRequirements = [
  { ...systemTmux, isPresent: () => hasOwnTmux() || systemTmux.isPresent() },
  // These pull in the rest of what Electron links against.
  library('libgtk-3.so.0', 'libgtk-3-0'),
  library('libnss3.so', 'libnss3'),
  library('libasound.so.2', 'libasound2'),
  library('libgbm.so.1', 'libgbm1'),
]

/** @type {Requirement[]} */
export const vmRequirements = [
  program('qemu-system-x86_64', { apt: 'qemu-system-x86' }),
  program('mmdebstrap', { apt: 'mmdebstrap' }),
  { apt: 'e2fsprogs', isPresent: () => existsSync('/sbin/mke2fs') },
]

const sevenZip = program('7za', { apt: 'p7zip-full' })

/** @type {Requirement[]} */
export const packageRequirements = [...appRequirements, sevenZip]

/** @type {Requirement[]} */
export const displayRequirements = [
  program('Xvfb', { apt: 'xvfb' }),
  program('xauth', { apt: 'xauth' }),
  program('openbox', { apt: 'openbox' }),
]

/** @type {Requirement[]} */
export const benchRequirements = [
  ...appRequirements,
  ...displayRequirements,
  program('ps', { apt: 'procps' }),
  program('git', { apt: 'git' }),
  program('chromium', { apt: 'chromium' }),
]

/** @type {Requirement[]} */
export const testRequirements = [
  ...benchRequirements,
  // The second version to test on, and the one that an older release's sessions run on.
  systemTmux,
  sevenZip,
  program('gio', { apt: 'libglib2.0-bin' }),
  program('desktop-file-validate', { apt: 'desktop-file-utils' }),
  program('xdotool', { apt: 'xdotool' }),
  program('xclip', { apt: 'xclip' }),
  program('zsh', { apt: 'zsh' }),
  program('fish', { apt: 'fish', brew: 'fish' }),
  program('vim', { apt: 'vim' }),
  program('less', { apt: 'less' }),
  program('nano', { apt: 'nano' }),
  program('htop', { apt: 'htop', brew: 'htop' }),
  program('sqlite3', { apt: 'sqlite3' }),
  program('man', { apt: 'man-db' }),
  program('perl', { apt: 'perl' }),
  program('python3', { apt: 'python3' }),
  program('make', { apt: 'make' }),
  program('g++', { apt: 'g++' }),
  program('gdb', { apt: 'gdb' }),
  program('ss', { apt: 'iproute2' }),
  program('ssh', { apt: 'openssh-client' }),
  program('sshd', { apt: 'openssh-server' }),
  program('fc-list', { apt: 'fontconfig' }),
  font(':lang=ja:lang=ko:lang=zh-cn', 'fonts-noto-cjk'),
  font(':lang=und-zsye:color=true', 'fonts-noto-color-emoji'),
]

/**
 * @param {string} name
 * @param {{ apt: string, brew?: string }} packages
 * @returns {Requirement}
 */
function program(name, packages) {
  // Only root has /usr/sbin on its PATH.
  return { ...packages, isPresent: () => isOnPath(name) || existsSync(`/usr/sbin/${name}`) }
}

/**
 * @param {string} file
 * @param {string} apt
 * @returns {Requirement}
 */
function library(file, apt) {
  return { apt, isPresent: () => outputOf('/sbin/ldconfig', ['-p']).includes(`\t${file} `) }
}

/**
 * @param {string} pattern for fontconfig
 * @param {string} apt
 * @returns {Requirement}
 */
function font(pattern, apt) {
  return { apt, isPresent: () => outputOf('fc-list', [pattern, 'family']) !== '' }
}
