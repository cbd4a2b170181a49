import type { Environment } from '../hosts/host'

/** Files for the runtime folder, by their path in it. */
export const shellScripts: Record<string, string> = {}

export interface ShellLaunch {
  argv: string[]
  /** Added to the session's environment. */
  env: Environment
}

/** How to start `shell` as a login shell. `env` already has `TUNDRA_HOME` and `TUNDRA_SESSION`. */
export function shellLaunch(shell: string, _runtimeDir: string, _env: Environment): ShellLaunch {
  return { argv: [shell, '-l'], env: {} }
}
