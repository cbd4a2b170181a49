import type { Host } from '../hosts/host'
import { mapInSlices } from '../slices'
import { type ProcessInfo, type ProcessTable, readArguments, readVariable } from './process-table'

export interface Owner {
  /** The value of `TUNDRA_SESSION` in its processes. */
  id: string
  /** The first process of each of its living panes. */
  roots: number[]
}

/** Daemons that one terminal happens to start and all the others then use. */
const SHARED_DAEMON =
  /^(\S*\/)?(tmux\b|SCREEN\b|zellij --server|ssh-agent\b|gpg-agent\b|dirmngr\b|keyboxd\b|ssh: .*\[mux\]|ssh .*(-\w*M|ControlMaster)|codex app-server)/

/** A desktop app that a terminal launched and let go of, as `code .` does. A browser under test is not one. */
const DESKTOP_APP =
  /^(\S*\/)?((code|code-insiders|codium|cursor|windsurf|zed|zed-editor|sublime_text|idea|firefox|firefox-bin|firefox-esr|chrome|chromium|brave)( |$)(?!.*-(headless|remote-debugging))|emacs --daemon)/

export const isTmux = ({ name }: ProcessInfo): boolean => name.startsWith('tmux')
const isShared = (command: string): boolean => SHARED_DAEMON.test(command) || DESKTOP_APP.test(command)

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
 * detached themselves, which the variable they inherited gives away. Shared daemons belong to nobody.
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
  const marks = await readVariable(
    host,
    strangers.map(({ pid }) => pid),
    'TUNDRA_SESSION',
  )
  for (const [at, stranger] of strangers.entries()) {
    const id = ownerOfTty.get(stranger.tty) ?? marks[at]
    if (id && owned.has(id)) claim(stranger, id)
  }

  const detached = all.filter(({ pid, tty }) => ownerOf.has(pid) && !ownerOfTty.has(tty))
  const commands = await readArguments(
    host,
    detached.map(({ pid }) => pid),
  )
  for (const daemon of detached.filter((_, at) => isShared(commands[at]?.join(' ') ?? ''))) {
    // The panes of a tmux server may have owners of their own.
    const starter = ownerOf.get(daemon.pid)
    for (const { pid } of tree(daemon)) if (ownerOf.get(pid) === starter) ownerOf.delete(pid)
  }

  await mapInSlices(all, (entry) => owned.get(ownerOf.get(entry.pid) ?? '')?.push(entry))
  return owned
}
