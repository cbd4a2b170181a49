import { LOCAL_HOST } from '../../shared/session'
import type { Host } from '../hosts/host'

const OLDEST_TMUX = '3.3a'

export type TmuxCheck = { ok: true; version: string } | { ok: false; problem: string; installCommand: string }

/** Versions without a number, such as `master`, are builds of the newest source. */
export function isSupported(version: string): boolean {
  const [, major, minor, letter = ''] = /(\d+)\.(\d+)([a-z]?)/.exec(version) ?? []
  if (!major) return true
  return (Number(major) - 3 || Number(minor) - 3 || letter.localeCompare('a')) >= 0
}

const INSTALL_COMMANDS: [marker: string, command: string][] = [
  ['/etc/debian_version', 'sudo apt install tmux'],
  ['/etc/fedora-release', 'sudo dnf install tmux'],
  ['/etc/arch-release', 'sudo pacman -S tmux'],
  ['/etc/alpine-release', 'sudo apk add tmux'],
  ['/etc/zypp', 'sudo zypper install tmux'],
]

async function installCommand(host: Host): Promise<string> {
  const markers = await host.stat(INSTALL_COMMANDS.map(([marker]) => marker))
  return INSTALL_COMMANDS[markers.findIndex(Boolean)]?.[1] ?? 'brew install tmux'
}

export async function checkTmux(host: Host): Promise<TmuxCheck> {
  const { code, stdout } = await host.run(['tmux', '-V'])
  const version = stdout
    .toString()
    .trim()
    .replace(/^tmux /, '')
  if (code === 0 && isSupported(version)) return { ok: true, version }
  const where = host.id === LOCAL_HOST ? '' : ` on ${host.id}`
  const problem =
    code === 0
      ? `tmux ${version}${where} is too old: Tundra needs ${OLDEST_TMUX} or newer.`
      : `tmux was not found${where}: Tundra needs ${OLDEST_TMUX} or newer.`
  return { ok: false, problem, installCommand: await installCommand(host) }
}
