import type { Environment, HostInfo } from './host'

/** Variables that describe how Tundra was started, or the terminal it was started from. */
const LAUNCHER_VARIABLE =
  /^(ELECTRON_|npm_|NODE_ENV|INIT_CWD$|NODE$|CHROME_DESKTOP$|GDK_BACKEND$|ORIGINAL_XDG_|FC_FONTATIONS$|NO_AT_BRIDGE$|APPIMAGE$|APPDIR$|ARGV0$|OWD$|TMUX$|TMUX_PANE$|STY$|CLAUDECODE$|TUNDRA_SESSION|TUNDRA_TASK|MallocNanoZone$|TERM_|VTE_|KITTY_|ITERM_|WEZTERM_|VSCODE_|WINDOWID$|COLUMNS$|LINES$|SHLVL$|PWD$|OLDPWD$|_$)/

const NPM_PATH_ENTRY = /\/node_modules\/\.bin$|\/node-gyp-bin$/

/** Where package managers put tmux, for a launcher that gave us next to no PATH. */
const USUAL_FOLDERS = ['/opt/homebrew/bin', '/usr/local/bin', '/opt/local/bin', '/usr/bin', '/bin']

export function cleanEnvironment(source: NodeJS.ProcessEnv, platform: string): Environment {
  const env: Environment = {}
  for (const [name, value] of Object.entries(source)) {
    if (value === undefined || LAUNCHER_VARIABLE.test(name)) continue
    // A task's port is for that task's terminals alone.
    if (name === 'PORT' && source.TUNDRA_TASK) continue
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

/** These lead to the user's desktop or connection as it is now, so an old value would lead nowhere. */
const AFRESH_VARIABLE =
  /^(SSH_(AUTH_SOCK|AGENT_PID|CONNECTION|CLIENT|TTY)$|(WAYLAND_)?DISPLAY$|XAUTHORITY$|DBUS_SESSION_BUS_ADDRESS$|XDG_(SESSION_|RUNTIME_DIR$|CURRENT_DESKTOP$|SEAT|VTNR$)|DESKTOP_SESSION$|SESSION_MANAGER$|GPG_AGENT_INFO$|GNOME_KEYRING_CONTROL$|KRB5CCNAME$|SWAYSOCK$|I3SOCK$|HYPRLAND_INSTANCE_SIGNATURE$|PULSE_SERVER$|WSL_INTEROP$|SECURITYSESSIONID$)/

/** The system sets these at a login, before any file of the user's is read. */
const LOGIN_VARIABLE =
  /^(USER$|LOGNAME$|LANG(UAGE)?$|LC_|TZ$|TMPDIR$|TMUX_TMPDIR$|XDG_(DATA|CONFIG|CACHE|STATE)_|TUNDRA_SSH_CONFIG$|WSL_DISTRO_NAME$|__CF_USER_TEXT_ENCODING$)/

const only = (env: Environment, names: RegExp): Environment =>
  Object.fromEntries(Object.entries(env).filter(([name]) => names.test(name)))

export const isAfresh = (name: string): boolean => AFRESH_VARIABLE.test(name)
export const afreshVariables = (env: Environment): Environment => only(env, AFRESH_VARIABLE)

/** What a login shell starts with. Nothing else of `env` is taken, since that is some caller's own. */
export function loginVariables(env: Environment, { home }: HostInfo, shell: string): Environment {
  const PATH = [...USUAL_FOLDERS, '/usr/local/sbin', '/usr/sbin', '/sbin'].join(':')
  return { ...only(env, LOGIN_VARIABLE), ...afreshVariables(env), HOME: home, SHELL: shell, PATH }
}
