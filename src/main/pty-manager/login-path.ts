import { setTimeout } from 'node:timers/promises'
import { shellEnv } from 'shell-env'

const SLOW_SHELL_MS = 5000

/** Takes on the login shell's PATH and ssh-agent. A desktop launcher gives an app a PATH without tmux or agent CLIs. */
export async function adoptLoginPath(): Promise<void> {
  const { PATH, SSH_AUTH_SOCK } = await Promise.race([shellEnv(), setTimeout(SLOW_SHELL_MS, process.env)])
  if (SSH_AUTH_SOCK) process.env.SSH_AUTH_SOCK = SSH_AUTH_SOCK
  const folders = [PATH, process.env.PATH].flatMap((path) => path?.split(':') ?? [])
  process.env.PATH = [...new Set(folders)].join(':')
}
