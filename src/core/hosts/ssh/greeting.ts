import type { HostId } from '../../../shared/session'
import { cleanEnvironment } from '../environment'
import { type Environment, type HostInfo, HostUnreachableError } from '../host'

/** A command that sshd starts has read no profile, so its PATH lacks what package managers add. */
const MORE_PATH = [
  '$HOME/.local/bin',
  '$HOME/.nix-profile/bin',
  '/opt/homebrew/bin',
  '/home/linuxbrew/.linuxbrew/bin',
  '/usr/local/bin',
  '/opt/local/bin',
].join(':')

const PLATFORMS: Record<string, HostInfo['platform']> = { Linux: 'linux', Darwin: 'darwin' }

/** The host's clock is read in whole seconds and over the link, so a smaller difference is noise. */
const CLOCK_NOISE_MS = 2000

export interface Greeting {
  info: HostInfo
  environment: Environment
  clockAheadMs: number
}

/** Prepares a new channel, whose later scripts find our folder in `$data`. */
export const greetingScript = (folder: string): string => `
PATH="$PATH:${MORE_PATH}" data="$HOME/.tundra/${folder}"
export PATH
(umask 077; mkdir -p "$data/sessions") && printf %s "$data"; field
# A forwarded agent's socket changes with each connection, and terminals outlive those.
if [ -S "$SSH_AUTH_SOCK" ] && ln -sf "$SSH_AUTH_SOCK" "$data/agent.sock"; then SSH_AUTH_SOCK=$data/agent.sock; fi
uname -s; field
awk 'BEGIN { for (name in ENVIRON) printf "%s=%s\\001", name, ENVIRON[name] }'; field
date +%s`

export function parseGreeting(host: HostId, fields: Buffer[], now: number): Greeting {
  const [dataDir, system = '', variables = '', seconds] = fields.map(String)
  const platform = PLATFORMS[system.trim()]
  if (!platform) throw new HostUnreachableError(`${host} runs ${system.trim()}, not Linux or macOS.`, true)
  const pairs = [...variables.matchAll(/([^=\x01]+)=([^\x01]*)\x01/g)].map(([, name, value]) => [name, value])
  const environment = cleanEnvironment(Object.fromEntries(pairs) as Environment, platform)
  const { HOME: home, SHELL: shell = '/bin/sh' } = environment
  if (!dataDir || !home) {
    throw new HostUnreachableError(
      `~/.tundra cannot be created on ${host}. Check that your home folder there is writable and has room.`,
      true,
    )
  }
  const ahead = Number(seconds) * 1000 + 500 - now
  const clockAheadMs = Math.abs(ahead) > CLOCK_NOISE_MS ? ahead : 0
  return { info: { platform, dataDir, home, shell }, environment, clockAheadMs }
}
