import { setTimeout } from 'node:timers/promises'
import { shellEnv } from 'shell-env'

const SLOW_SHELL_MS = 5000

/** A launcher gives an app next to no PATH, so take the login shell's, where tmux and agent CLIs are. */
export async function adoptLoginPath(): Promise<void> {
  const { PATH } = await Promise.race([shellEnv(), setTimeout(SLOW_SHELL_MS, process.env)])
  const folders = [PATH, process.env.PATH].flatMap((path) => path?.split(':') ?? [])
  process.env.PATH = [...new Set(folders)].join(':')
}
