import type { Host } from '../hosts/host'
import { mapInSlices } from '../scheduling/slices'
import { findHiddenOwners } from './hidden'
import { findMarkedOwners } from './marks'
import { type ProcessInfo, type ProcessTable, readArguments, readEnvironments } from './process-table'

export interface Owner {
  /** The value of `TUNDRA_SESSION` in its processes. */
  id: string
  /** The first process of each of its living panes. */
  roots: number[]
}

/** Daemons that one terminal happens to start and all the others then use. */
const SHARED_DAEMON =
  /^(\S*\/)?(tmux\b|SCREEN\b|zellij --server|ssh-agent\b|gpg-agent\b|dirmngr\b|keyboxd\b|ssh: .*\[mux\]|ssh .*(-\w*M|ControlMaster)|codex app-server)/

/** A desktop app that a terminal launched and let go of, as `code .` does. */
const DESKTOP_APP =
  /^(\S*\/)?((code|code-insiders|codium|cursor|windsurf|zed|zed-editor|sublime_text|idea|firefox|firefox-bin|firefox-esr|chrome|chromium|brave)( |$)|emacs --daemon)/i
/** On Linux, an app that is built on Chromium has such a child, whatever the app is called. */
const CHROMIUM_HELPER = / --type=zygote( |$)/
/** The folder of a macOS app's own program or of a helper. Its other folders hold tools, such as Xcode's make. */
const IN_APP_BUNDLE = /\.app\/Contents\/(MacOS|Frameworks\/.*\/Helpers)\/$/
/** Every script of a framework build of Python runs as Python.app, and a project keeps an Electron.app to test with. */
const NOT_AN_APP = /\/(Python\.app|node_modules)\//
/** An app that a script drives, such as a browser under test. */
const HAS_NO_WINDOW = / --?(headless|remote-debugging|marionette|juggler)/

export const isTmux = ({ name }: ProcessInfo): boolean => name.startsWith('tmux')

function isShared({ name }: ProcessInfo, command: string, isDriven: boolean): boolean {
  // A path may hold spaces, so only the process's name, which may be cut short, shows where the program's starts.
  const path = command.startsWith('/') ? command.split(/ [-/]/)[0]! : ''
  const folder = path.slice(0, path.lastIndexOf(`/${name}`) + 1)
  if (IN_APP_BUNDLE.test(folder)) return !isDriven && !NOT_AN_APP.test(folder)
  return [command, command.slice(folder.length)].some(
    (text) => SHARED_DAEMON.test(text) || (!isDriven && DESKTOP_APP.test(text)),
  )
}

/** Gives a function from a process to it and all its descendants. */
export function treesOf(table: ProcessTable): (root: ProcessInfo) => ProcessInfo[] {
  const children = new Map<number, ProcessInfo[]>()
  for (const entry of table.values()) {
    const siblings = children.get(entry.parent)
    if (siblings) siblings.push(entry)
    else children.set(entry.parent, [entry])
  }
  return function tree(root): ProcessInfo[] {
    return [root, ...(children.get(root.pid) ?? []).flatMap(tree)]
  }
}

/**
 * Every process of each owner: its panes' trees, whatever is on their terminals, and children that
 * detached themselves, which their cgroup or something that they inherited gives away. Shared daemons belong to nobody.
 */
export async function findOwnedProcesses(
  host: Host,
  table: ProcessTable,
  owners: Owner[],
): Promise<Map<string, ProcessInfo[]>> {
  const tree = treesOf(table)
  const all = [...table.values()]
  const ownerOf = new Map<number, string>()
  const ownerOfTty = new Map<string | null, string>()
  const claim = (root: ProcessInfo, id: string): void => {
    for (const { pid } of tree(root)) if (!ownerOf.has(pid)) ownerOf.set(pid, id)
  }

  const servers = new Set<ProcessInfo>()
  await mapInSlices(owners, ({ id, roots }) => {
    for (const root of roots.flatMap((pid) => table.get(pid) ?? [])) {
      claim(root, id)
      if (root.tty) ownerOfTty.set(root.tty, id)
      const parent = table.get(root.parent)
      if (parent && isTmux(parent)) servers.add(parent)
    }
  })
  const owned = new Map(owners.map(({ id }): [string, ProcessInfo[]] => [id, []]))
  // The rest of a tmux server's tree is other panes and log writers, and there may be thousands.
  const accountedFor = new Set([...servers].flatMap(tree))
  const strangers = all.filter((entry) => !ownerOf.has(entry.pid) && !accountedFor.has(entry))
  const environments = await readEnvironments(
    host,
    strangers.map(({ pid }) => pid),
  )
  const environmentOf = new Map(strangers.map((stranger, at) => [stranger, environments[at] ?? []]))
  const marked = await findMarkedOwners(host, environmentOf, [...owned.keys()])
  for (const stranger of strangers) {
    const id = ownerOfTty.get(stranger.tty) ?? marked.get(stranger)
    if (id) claim(stranger, id)
  }
  for (const [entry, id] of await findHiddenOwners(host, table, environmentOf, { ownerOf, ownerOfTty }))
    claim(entry, id)

  const detached = all.filter(({ pid, tty }) => ownerOf.has(pid) && !ownerOfTty.has(tty))
  const commands = await readArguments(
    host,
    detached.map(({ pid }) => pid),
  )
  const lineOf = new Map(detached.map((entry, at) => [entry, commands[at]?.join(' ') ?? '']))
  // A browser's helpers do not all repeat the option that it was started with.
  const driven = new Set(detached.filter((entry) => HAS_NO_WINDOW.test(lineOf.get(entry)!)).flatMap(tree))
  const chromiumApps = new Set(
    detached.flatMap((entry) => (CHROMIUM_HELPER.test(lineOf.get(entry)!) ? entry.parent : [])),
  )
  const isSpared = (entry: ProcessInfo): boolean =>
    isShared(entry, lineOf.get(entry)!, driven.has(entry)) ||
    (chromiumApps.has(entry.pid) && !driven.has(entry) && !NOT_AN_APP.test(lineOf.get(entry)!))
  for (const daemon of detached.filter(isSpared)) {
    // The panes of a tmux server may have owners of their own.
    const starter = ownerOf.get(daemon.pid)
    for (const { pid } of tree(daemon)) if (ownerOf.get(pid) === starter) ownerOf.delete(pid)
  }

  await mapInSlices(all, (entry) => owned.get(ownerOf.get(entry.pid) ?? '')?.push(entry))
  return owned
}
