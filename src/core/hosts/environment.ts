import type { Environment } from './host'

/** Variables that describe how Tundra was started, or the terminal it was started from. */
const LAUNCHER_VARIABLE =
  /^(ELECTRON_|npm_|NODE_ENV|INIT_CWD$|NODE$|CHROME_DESKTOP$|GDK_BACKEND$|ORIGINAL_XDG_|FC_FONTATIONS$|NO_AT_BRIDGE$|APPIMAGE$|APPDIR$|ARGV0$|OWD$|TMUX$|TMUX_PANE$|STY$|CLAUDECODE$|TUNDRA_SESSION|TERM_|VTE_|KITTY_|ITERM_|WEZTERM_|VSCODE_|WINDOWID$|COLUMNS$|LINES$|SHLVL$|PWD$|OLDPWD$|_$)/

const NPM_PATH_ENTRY = /\/node_modules\/\.bin$|\/node-gyp-bin$/

/** Where package managers put tmux, for a launcher that gave us next to no PATH. */
const USUAL_FOLDERS = ['/opt/homebrew/bin', '/usr/local/bin', '/opt/local/bin', '/usr/bin', '/bin']

export function cleanEnvironment(source: NodeJS.ProcessEnv, platform: string): Environment {
  const env: Environment = {}
  for (const [name, value] of Object.entries(source)) {
    if (value === undefined || LAUNCHER_VARIABLE.test(name)) continue
    const { APPDIR } = source
    const entries = value.split(':').filter((entry) => !APPDIR || !entry.startsWith(APPDIR))
    if (entries.length > 0) env[name] = entries.join(':')
  }
  if (source.ORIGINAL_XDG_CURRENT_DESKTOP) env.XDG_CURRENT_DESKTOP = source.ORIGINAL_XDG_CURRENT_DESKTOP

  const addedByNpm = (entry: string): boolean => Boolean(source.npm_command) && NPM_PATH_ENTRY.test(entry)
  const path = (env.PATH ?? '').split(':').filter((entry) => entry && !addedByNpm(entry))
  env.PATH = [...new Set([...path, ...USUAL_FOLDERS])].join(':')

  if (!env.LC_ALL && !env.LC_CTYPE && !env.LANG) env.LANG = platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8'
  return env
}
