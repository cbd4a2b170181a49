import type { Host } from '../hosts/host'
import type { LiveSession } from '../model/session'
import { readShellRecords, type ShellStatus } from './shell-integration'

/** Something that a shell holds and a new one would not have, as changes.awk names it. */
export interface ShellChange {
  kind: string
  name: string
  isRemoved: boolean
}

/** `null` if the shell could not make the comparison. */
export function parseChanges(line: string): ShellChange[] | null {
  const [first, ...entries] = line.split('\t')
  if (first !== 'checked') return null
  return entries.map((entry) => {
    const [, sign, kind = '', name = ''] = /^(-?)(\S*) ?(.*)$/s.exec(entry) ?? []
    // zsh also takes a function as a trap.
    const signal = kind === 'function' ? /^TRAP([A-Z0-9]+)$/.exec(name)?.[1] : undefined
    return {
      kind: signal ? 'trap' : kind === 'export' ? 'variable' : kind,
      name: signal ?? name,
      isRemoved: sign === '-',
    }
  })
}

/** `file` is what a descriptor is open on, where the host says. */
type Reason = (change: ShellChange, others: number, file: string | null) => string

const changed =
  (noun: string, plural = `${noun}s`): Reason =>
  ({ kind, name }, others) => {
    const subject = kind === 'variable' ? name : `the ${noun} ${name}`
    if (others === 0) return `${subject} has changed`
    return `${subject} and ${others} other ${others === 1 ? noun : plural} have changed`
  }

const STREAMS = ['input', 'output', 'error']

/** The words for each kind of change. The kinds whose loss would do the most harm come first. */
const REASONS: Record<string, Reason> = {
  trap: ({ name, isRemoved }) => (isRemoved ? `its trap on ${name} was removed` : `it has a trap on ${name}`),
  'exit-hook': ({ name, isRemoved }) =>
    isRemoved ? `its exit hook ${name} was removed` : `it is to run ${name} when it exits`,
  descriptor: ({ name, isRemoved }, _, file) => {
    const stream = STREAMS[Number(name)]
    if (stream) return `its standard ${stream} is redirected${file ? ` to ${file}` : ''}`
    return `descriptor ${name} ${isRemoved ? 'was closed' : `is open${file ? ` on ${file}` : ''}`}`
  },
  schedule: () => 'it has a command scheduled with sched',
  umask: () => 'its umask has changed',
  variable: changed('variable'),
  option: changed('option'),
  limit: ({ name }) => `its limit on ${name.replace(/^max(imum)? (number of )?/i, '')} has changed`,
  priority: () => 'its priority has changed',
  handler: changed('event handler'),
  function: changed('function'),
  alias: changed('alias', 'aliases'),
  abbreviation: changed('abbreviation'),
  'named-folder': changed('named folder'),
  folders: () => 'it has folders on its pushd stack',
  arguments: () => 'its positional parameters are set',
  history: () => 'it saves its history only when it exits',
}

const RANKS = Object.keys(REASONS)

/** The changes of the most important kind, each once. A trap on EXIT comes first. */
function mostImportant(changes: ShellChange[]): ShellChange[] {
  const kind = RANKS.find((rank) => changes.some((change) => change.kind === rank))
  const byName = new Map(changes.filter((each) => each.kind === kind).map((each) => [each.name, each]))
  const order = ({ name }: ShellChange): string => (name === 'EXIT' ? '' : name)
  return [...byName.values()].sort((a, b) => order(a).localeCompare(order(b), 'en', { numeric: true }))
}

async function describeChanges(host: Host, pid: number, changes: ShellChange[]): Promise<string | null> {
  const [first, ...others] = mostImportant(changes)
  if (!first) return changes.length > 0 ? 'it holds something that a new shell would not have' : null
  const [path = null] =
    first.kind === 'descriptor' ? await host.readLinks([`/proc/${pid}/fd/${first.name}`]) : []
  const { home } = await host.info()
  const file = path?.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path
  return REASONS[first.kind]!(first, others.length, file)
}

/** What the shells themselves hold open: the terminal, pipes to their helpers, zsh's compiled functions, fish's notices. */
const SHELLS_OWN_FILE =
  /^(\/dev\/(pts\/\d+|tty|ptmx)|pipe:.*|anon_inode:.*|.*\.zwc|.*\/fish_universal_variables\.notifier)$/

/**
 * A shell of the first release reports only whether its exports have changed. Linux shows the rest that matters,
 * against the wrapper that started it. Its traps cannot be seen, but sleep runs none.
 */
async function inspectOlderShell(session: LiveSession, status: ShellStatus): Promise<string | null> {
  if (status.environmentChanged) return 'its variables have changed'
  const { host } = session.server
  const [shell, wrapper] = [`/proc/${status.shellPid}`, `/proc/${session.pane.pid}`]
  const [descriptors = []] = await host.listFolders([`${shell}/fd`])
  if (descriptors.length === 0) return 'an earlier release started its shell, which cannot tell what it holds'
  const [cwd, ...files] = await host.readLinks([
    `${shell}/cwd`,
    ...descriptors.map((name) => `${shell}/fd/${name}`),
  ])
  const open = descriptors.filter(
    (_, at) => files[at] && files[at] !== cwd && !SHELLS_OWN_FILE.test(files[at]),
  )
  const changes = open.map((name) => ({ kind: 'descriptor', name, isRemoved: false }))
  const umasks = (await host.readFiles([`${shell}/status`, `${wrapper}/status`])).map(
    (text) => /^Umask:.*/m.exec(text ?? '')?.[0],
  )
  if (umasks[0] !== umasks[1]) changes.push({ kind: 'umask', name: 'all', isRemoved: false })
  return describeChanges(host, status.shellPid, changes)
}

/** Why each shell could not be replaced by a new one; `null` if it could. */
export async function readShellChanges(
  sessions: LiveSession[],
  statuses: (ShellStatus | null)[],
): Promise<(string | null)[]> {
  const records = await readShellRecords(sessions, ['changes'])
  return Promise.all(
    sessions.map(async (session, at) => {
      const [status, line] = [statuses[at], records[at]?.[0]?.[0]]
      if (!status) return null
      if (line === undefined) return inspectOlderShell(session, status)
      const changes = parseChanges(line)
      if (!changes) return 'its shell could not run awk to check what it holds'
      return describeChanges(session.server.host, status.shellPid, changes)
    }),
  )
}
