import { setTimeout } from 'node:timers/promises'
import { shellEnv } from 'shell-env'

const SLOW_SHELL_MS = 5000

/** A launcher gives an app next to no PATH, so take the login shell's, where tmux and agent CLIs are, and its ssh-agent. */
export async function adoptLoginPath(): Promise<void> {
  const { PATH, SSH_AUTH_SOCK } = await Promise.race([shellEnv(), setTimeout(SLOW_SHELL_MS, process.env)])
  if (SSH_AUTH_SOCK) process.env.SSH_AUTH_SOCK = SSH_AUTH_SOCK
  const folders = [PATH, process.env.PATH].flatMap((path) => path?.split(':') ?? [])
  process.env.PATH = [...new Set(folders)].join(':')
}
