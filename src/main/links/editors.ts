import { basename } from 'node:path'
import type { Place } from '../../shared/bridge/links'
import type { HostId } from '../../shared/session'

/** A family of editors that have a window of their own, and take the same arguments. */
export interface WindowEditor {
  title: string
  /** The names of its commands, the most usual first. */
  programs: string[]
  /** Where its command is on macOS, under Applications, if the user has not put it on the PATH. */
  inApplications: string[]
  /** `place` has a line unless it is a folder. */
  argumentsFor(place: Place): string[]
  /** Only for an editor that can open a file over SSH by itself. */
  remoteArgumentsFor?(place: Place, host: HostId): string[]
}

const withPosition = ({ path, line, column }: Place): string =>
  [path, line, line && column].filter(Boolean).join(':')

const codeArguments = (place: Place): string[] =>
  place.line ? ['--goto', withPosition(place)] : [place.path]

const LIKE_CODE = {
  argumentsFor: codeArguments,
  remoteArgumentsFor: (place: Place, host: HostId): string[] => [
    '--remote',
    `ssh-remote+${host}`,
    // Without the slash, a folder with a dot in its name is taken for a file.
    ...codeArguments(place.line ? place : { path: place.path.replace(/\/?$/, '/') }),
  ],
}

const JETBRAINS_APPS = {
  idea: 'IntelliJ IDEA',
  webstorm: 'WebStorm',
  pycharm: 'PyCharm',
  goland: 'GoLand',
  rustrover: 'RustRover',
  clion: 'CLion',
  phpstorm: 'PhpStorm',
  rubymine: 'RubyMine',
  rider: 'Rider',
}

/** By the value of the `editor` setting, in the order in which they are looked for. */
export const WINDOW_EDITORS = {
  vscode: {
    title: 'VS Code',
    programs: ['code', 'code-insiders', 'codium'],
    inApplications: ['Visual Studio Code.app/Contents/Resources/app/bin/code'],
    ...LIKE_CODE,
  },
  cursor: {
    title: 'Cursor',
    programs: ['cursor'],
    inApplications: ['Cursor.app/Contents/Resources/app/bin/cursor'],
    ...LIKE_CODE,
  },
  zed: {
    title: 'Zed',
    programs: ['zeditor', 'zed'],
    inApplications: ['Zed.app/Contents/MacOS/cli'],
    argumentsFor: (place) => [withPosition(place)],
  },
  jetbrains: {
    title: 'A JetBrains IDE',
    programs: Object.keys(JETBRAINS_APPS),
    inApplications: Object.entries(JETBRAINS_APPS).map(([name, app]) => `${app}.app/Contents/MacOS/${name}`),
    argumentsFor: ({ path, line, column }) => [
      ...(line ? ['--line', String(line)] : []),
      ...(line && column ? ['--column', String(column)] : []),
      path,
    ],
  },
} satisfies Record<string, WindowEditor>

export function windowEditorOf(program: string): WindowEditor | undefined {
  const name = basename(program).replace(/\.sh$/, '')
  return Object.values<WindowEditor>(WINDOW_EDITORS).find(
    ({ programs, inApplications }) =>
      programs.includes(name) || inApplications.some((path) => program.endsWith(`/${path}`)),
  )
}

/** Every path where the editor's command may be. `folders` is the user's PATH. */
export function possiblePaths(
  editor: WindowEditor,
  folders: string[],
  { platform, home }: { platform: string; home: string },
): string[] {
  const isMac = platform === 'darwin'
  const toolbox = `${home}/${isMac ? 'Library/Application Support' : '.local/share'}/JetBrains/Toolbox/scripts`
  // The `zed` in sbin is a daemon of ZFS.
  const searched = [...folders.filter((folder) => !/\/sbin\/?$/.test(folder)), toolbox]
  const applications = isMac ? ['/Applications', `${home}/Applications`] : []
  return [
    ...editor.programs.flatMap((program) => searched.map((folder) => `${folder}/${program}`)),
    ...editor.inApplications.flatMap((path) => applications.map((folder) => `${folder}/${path}`)),
  ]
}

/** Looked for when the user has named no editor. */
export const FALLBACK_TERMINAL_EDITORS = ['nvim', 'vim', 'nano', 'vi']

/** These hand a file to whichever program the desktop names for it, and that may run it. */
export const isSystemOpener = (program: string): boolean =>
  /^(open|[a-z]+-open\d?|gio|wslview)$/.test(basename(program))

/** The arguments that open a place in an editor that runs in a terminal. Nearly all take `+LINE`. */
export function terminalArgumentsFor(program: string, place: Place): string[] {
  const { path, line, column } = place
  const name = basename(program)
  if (!line) return [path]
  if (/^(hx|helix|subl)$/.test(name)) return [withPosition(place)]
  if (column && /^n?vim$/.test(name)) return [`+call cursor(${line},${column})`, path]
  if (column && name === 'nano') return [`+${line},${column}`, path]
  if (column && /^(emacs(client)?|micro|kak)$/.test(name)) return [`+${line}:${column}`, path]
  return [`+${line}`, path]
}
