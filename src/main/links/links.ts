import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { hostname } from 'node:os'
import { basename, dirname, resolve } from 'node:path'
import pTimeout from 'p-timeout'
import QuickLRU from 'quick-lru'
import { split } from 'shlex'
import type { Host, HostInfo } from '../../core/hosts/host'
import { asDaemon } from '../../core/hosts/local-process'
import type { Installation } from '../../core/installation'
import type { DescribedSession } from '../../core/sessions/describe'
import type { PathGuess, Place, TerminalEditor } from '../../shared/bridge/links'
import { LOCAL_HOST } from '../../shared/session'
import type { Settings } from '../../shared/settings'
import type { Client } from '../clients/client'
import {
  FALLBACK_TERMINAL_EDITORS,
  isSystemOpener,
  possiblePaths,
  terminalArgumentsFor,
  WINDOW_EDITORS,
  type WindowEditor,
  windowEditorOf,
} from './editors'

const SLOW_SHELL_MS = 8000
/** Asking a shell takes as long as its rc files, so the answer serves the next clicks too. */
const REMEMBER_SHELL_MS = 5 * 60_000
/** An editor's command that is still running after this long has become the editor. */
const LAUNCH_MS = 3000
const MARK = 'tundra-editor:'

/** What the user's rc files set, which an app that a launcher started does not inherit. */
interface ShellChoices {
  folders: string[]
  /** `$VISUAL` or else `$EDITOR`, as words. Empty if neither is set. */
  editor: string[]
}

const fullPath = (path: string, folder: string, { home }: HostInfo): string =>
  /^~(\/|$)/.test(path) ? resolve(home, `.${path.slice(1)}`) : resolve(folder, path)

async function firstFile(host: Host, paths: string[]): Promise<string | undefined> {
  const found = await host.stat(paths)
  return paths.find((_, at) => found[at]?.kind === 'file')
}

/** The top of the git repository that holds this folder, or else the folder itself. */
async function repositoryTop(host: Host, folder: string): Promise<string> {
  const above = [folder]
  while (above.at(-1) !== dirname(above.at(-1)!)) above.push(dirname(above.at(-1)!))
  const found = await host.stat(above.map((path) => resolve(path, '.git')))
  return above.find((_, at) => found[at]) ?? folder
}

/** After `ssh` in a local terminal, `file://` links name files that are not on this machine. */
function isElsewhere({ machine }: PathGuess, host: Host): boolean {
  const shortName = (name: string): string | undefined => name.toLowerCase().split('.')[0]
  if (!machine || host.id !== LOCAL_HOST) return false
  return ![shortName(hostname()), 'localhost'].includes(shortName(machine))
}

/** The first guess that exists, from the terminal's folder or from the top of its repository. */
export async function findPath(
  { server: { host, info }, summary: { cwd } }: DescribedSession,
  guesses: PathGuess[],
): Promise<{ index: number; path: string } | null> {
  const top = await repositoryTop(host, cwd)
  const tries = guesses.flatMap((guess, index) => {
    if (isElsewhere(guess, host)) return []
    // cargo names files from the top of its workspace. A lone word would match too much up there.
    const folders = guess.isFromGit ? [top, cwd] : guess.path.includes('/') ? [cwd, top] : [cwd]
    const paths = new Set(folders.map((folder) => fullPath(guess.path, folder, info)))
    return [...paths].map((path) => ({ index, path }))
  })
  const found = await host.stat(tries.map(({ path }) => path))
  return tries.find((_, at) => found[at] && found[at].kind !== 'other') ?? null
}

/** Opens files and folders in the user's editor. No file is ever run, or given to a shell or the system's opener. */
export class Editing {
  private readonly shells = new QuickLRU<string, ShellChoices>({ maxSize: 50, maxAge: REMEMBER_SHELL_MS })

  constructor(
    private readonly installation: Installation,
    private readonly settings: () => Settings,
  ) {}

  /** Gives the editor to run in a terminal, or `null` once an editor with a window has been given the place. */
  async open(host: Host, cwd: string, wanted: Place, asker: Client): Promise<TerminalEditor | null> {
    const [found] = await host.stat([wanted.path])
    if (!found || found.kind === 'other') throw new Error(`There is no file or folder ${wanted.path}`)
    const isFolder = found.kind === 'directory'
    const place = isFolder ? { path: wanted.path } : wanted

    // A window on this machine is of no use to someone in a browser.
    const chosen = asker.transport.browser ? null : await this.chooseWindowEditor()
    // With a line, an editor neither takes the file for a folder nor the end of its name for a position.
    const atLine = isFolder ? place : { ...place, line: place.line ?? 1 }
    const args =
      host.id === LOCAL_HOST
        ? chosen?.editor.argumentsFor(atLine)
        : chosen?.editor.remoteArgumentsFor?.(atLine, host.id)
    if (chosen && args) {
      await this.launch(chosen.program, args)
      return null
    }
    const [program, ...options] = await this.chooseTerminalEditor(host)
    const [folder] = await host.stat([cwd])
    return {
      command: [program, ...options, ...terminalArgumentsFor(program, place)],
      cwd: isFolder ? place.path : folder ? cwd : dirname(place.path),
    }
  }

  private async chooseWindowEditor(): Promise<{ editor: WindowEditor; program: string } | null> {
    const { local } = this.installation
    const { editor: choice, editorPath } = this.settings()
    if (choice === 'terminal') return null
    const named = choice === 'auto' ? undefined : WINDOW_EDITORS[choice]
    if (editorPath) {
      const program = await this.findProgram(local, editorPath)
      if (!program) throw new Error(`The editor’s program ${editorPath} was not found. Check it in Settings.`)
      const editor = named ?? windowEditorOf(program)
      if (editor && !isSystemOpener(program)) return { editor, program }
      throw new Error(`Tundra does not know how to open a line with ${editorPath}. Check it in Settings.`)
    }

    const [shell, info] = await Promise.all([this.askShell(local), local.info()])
    const [ofShell = ''] = shell.editor
    const preferred = windowEditorOf(ofShell)
    const ownProgram =
      preferred && (named ?? preferred) === preferred && (await this.findProgram(local, ofShell))
    if (preferred && ownProgram) return { editor: preferred, program: ownProgram }
    for (const editor of named ? [named] : Object.values(WINDOW_EDITORS)) {
      const program = await firstFile(local, possiblePaths(editor, shell.folders, info))
      if (program) return { editor, program }
    }
    if (!named) return null
    // The user may mend the PATH and click again.
    this.shells.clear()
    throw new Error(
      `${named.title} was not found. Put its command (${named.programs[0]}) on your PATH, or give its program in Settings.`,
    )
  }

  private async chooseTerminalEditor(host: Host): Promise<[string, ...string[]]> {
    const [name, ...options] = (await this.askShell(host)).editor
    const where = host.id === LOCAL_HOST ? '' : ` on ${host.id}`
    const isNamed = name !== undefined && !windowEditorOf(name) && !isSystemOpener(name)
    for (const candidate of isNamed ? [name] : FALLBACK_TERMINAL_EDITORS) {
      const program = await this.findProgram(host, candidate)
      if (program) return isNamed ? [program, ...options] : [program]
    }
    this.shells.clear()
    throw new Error(
      isNamed
        ? `Your $EDITOR is ${name}, which was not found${where}.`
        : `No editor was found${where}. Set $EDITOR, or choose an editor in Settings.`,
    )
  }

  private async findProgram(host: Host, name: string): Promise<string | undefined> {
    const info = await host.info()
    if (name.includes('/')) return firstFile(host, [fullPath(name, info.home, info)])
    const { folders } = await this.askShell(host)
    return firstFile(
      host,
      folders.map((folder) => `${folder}/${name}`),
    )
  }

  private async askShell(host: Host): Promise<ShellChoices> {
    const known = this.shells.get(host.id)
    if (known) return known
    const [info, env] = await Promise.all([host.info(), host.environment()])
    const shell = (host.id === LOCAL_HOST && this.settings().shell) || info.shell
    const script = `/bin/sh -c 'printf "\\n${MARK}%s\\n" "$PATH" "\${VISUAL:-$EDITOR}"'`
    // The signal also gives the shell a session of its own, so that it cannot take the terminal that started us.
    const output = await host
      .run([shell, '-l', '-i', '-c', script], { env, signal: AbortSignal.timeout(SLOW_SHELL_MS) })
      .then(
        ({ stdout }) => String(stdout),
        (error: unknown) => {
          this.installation.log.warn(`${shell} did not say which editor is set`, error)
          return ''
        },
      )
    const [path = '', editor = env.VISUAL || env.EDITOR || ''] = output
      .split('\n')
      .flatMap((line) => (line.startsWith(MARK) ? line.slice(MARK.length) : []))
    // A relative folder would find programs wherever the click was.
    const folders = [...new Set(`${path}:${env.PATH}`.split(':'))].filter((folder) => folder.startsWith('/'))
    const isOnePath = editor.startsWith('/') && (await firstFile(host, [editor]))
    const choices = { folders, editor: isOnePath ? [editor] : split(editor) }
    this.shells.set(host.id, choices)
    return choices
  }

  /** The editor outlives Tundra, so it shares no descriptor and no process group with it. */
  private async launch(program: string, args: string[]): Promise<void> {
    const { local } = this.installation
    const [env, { folders }, { home }] = await Promise.all([
      local.environment(),
      this.askShell(local),
      local.info(),
    ])
    const [first = '', ...rest] = asDaemon([program, ...args])
    const child = spawn(first, rest, {
      env: { ...env, PATH: folders.join(':') },
      cwd: home,
      detached: true,
      stdio: 'ignore',
    })
    child.unref()
    await pTimeout(once(child, 'exit'), { milliseconds: LAUNCH_MS, message: false })
    if (child.exitCode) throw new Error(`${basename(program)} exited with code ${child.exitCode}.`)
  }
}
