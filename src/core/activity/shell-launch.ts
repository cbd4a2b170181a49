import { basename, join } from 'node:path'
import type { Environment } from '../hosts/host'
import changes from './shells/changes.awk?raw'
import bash from './shells/init.bash?raw'
import fish from './shells/init.fish?raw'
import zsh from './shells/init.zsh?raw'

/** Files for the runtime folder, by their path in it. */
export const shellScripts: Record<string, string> = {
  'shells/changes.awk': changes,
  'shells/init.bash': bash,
  'shells/init.fish': fish,
  'shells/zsh/.zshenv': zsh,
}

export interface ShellLaunch {
  argv: string[]
  /** Added to the session's environment. */
  env: Environment
}

const quoteForFish = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`

/** How to start `shell` as a login shell. `env` already has `TUNDRA_HOME` and `TUNDRA_SESSION`. */
export function shellLaunch(shell: string, runtimeDir: string, env: Environment): ShellLaunch {
  const scripts = join(runtimeDir, 'shells')
  switch (basename(shell).replace(/-?[\d.]+$/, '')) {
    case 'bash':
      return { argv: [shell, '--init-file', join(scripts, 'init.bash')], env: {} }
    case 'zsh': {
      const own: Environment = env.ZDOTDIR ? { TUNDRA_ZDOTDIR: env.ZDOTDIR } : {}
      const folder = join(scripts, 'zsh')
      if (/^[ -~]*$/.test(folder)) return { argv: [shell, '-l'], env: { ...own, ZDOTDIR: folder } }
      // zsh garbles a ZDOTDIR that is not ASCII, so it starts in that folder, and the script takes it back.
      const enter = 'export TUNDRA_FOLDER="$PWD"; cd -- "$0" && exec "$@"'
      return { argv: ['/bin/sh', '-c', enter, folder, shell, '-l'], env: { ...own, ZDOTDIR: '.' } }
    }
    case 'fish': {
      const source = `source ${quoteForFish(join(scripts, 'init.fish'))}`
      return { argv: [shell, '-l', '--init-command', source], env: {} }
    }
    default:
      return { argv: [shell, '-l'], env: {} }
  }
}
