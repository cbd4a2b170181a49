import { isDeepStrictEqual } from 'node:util'
import type { Host } from '../hosts/host'
import { type LiveSession, pidOf } from '../model/session'
import { readListeningPorts } from '../processes/open-files'
import { readProcesses } from '../processes/process-table'
import type { TmuxServer } from '../tmux/server'
import { type Activity, decideActivity, findCue, IDLE, RUNNING, type WaitingFacts } from './decide-waiting'
import { readForegrounds } from './foreground'
import { readWaitNames } from './kernel-waits'
import { isShell } from './programs'
import { readShellStatuses } from './shell-integration'
import { readPaneTexts, readTerminalModes, TERMINAL_MODES } from './terminal-state'

/** Bounds the error when something changes without showing in the situation. */
const REMEMBER_MS = 15_000

export interface Query {
  tty: string
  /** Everything cheap that is known about the terminal. */
  situation: string
}

export type CachedReader<Q, Answer> = (host: Host, queries: Q[]) => Promise<Map<string, Answer>>

/** For answers that cost a process: each terminal's is reused for as long as its situation stays the same. */
export function cacheBySituation<Q extends Query, Answer>(
  read: (host: Host, queries: Q[]) => Promise<(Answer | null)[]>,
): CachedReader<Q, Answer> {
  const caches = new WeakMap<Host, Map<string, { situation: string; answer: Answer; at: number }>>()
  return async (host, queries) => {
    const cache = caches.get(host) ?? caches.set(host, new Map()).get(host)!
    const now = performance.now()
    const answers = new Map<string, Answer>()
    for (const { tty, situation } of queries) {
      const last = cache.get(tty)
      if (last?.situation === situation && now - last.at < REMEMBER_MS) answers.set(tty, last.answer)
    }
    const open = queries.filter(({ tty }) => !answers.has(tty))
    const fresh = open.length > 0 ? await read(host, open) : []
    for (const [at, { tty, situation }] of open.entries()) {
      const answer = fresh[at] ?? null
      if (answer === null) continue
      answers.set(tty, answer)
      cache.set(tty, { situation, answer, at: now })
    }
    return answers
  }
}

type GroupQuery = Query & { pids: number[] }

const readModes = cacheBySituation((host, queries: Query[]) =>
  readTerminalModes(
    host,
    queries.map(({ tty }) => tty),
  ),
)

const readServing = cacheBySituation(async (host, queries: GroupQuery[]) => {
  const ports = await readListeningPorts(
    host,
    queries.flatMap(({ pids }) => pids),
  )
  return queries.map(({ pids }) => pids.some((pid) => ports.has(pid)))
})

/** Asks about the terminals whose activity one of these changes would alter. */
function queriesFor(all: WaitingFacts[], changes: Partial<WaitingFacts>[]): GroupQuery[] {
  const matters = (facts: WaitingFacts): boolean =>
    changes.some(
      (change) => !isDeepStrictEqual(decideActivity(facts), decideActivity({ ...facts, ...change })),
    )
  return all.filter(matters).map((facts) => {
    const { tty, pids } = facts.foreground
    return { tty, pids, situation: JSON.stringify(facts) }
  })
}

/** Fills in the terminal's mode and whether a port is listened on, each only where it decides something. */
export async function addCostlyFacts(host: Host, all: WaitingFacts[]): Promise<WaitingFacts[]> {
  const anyMode = TERMINAL_MODES.map((mode) => ({ mode }))
  const modes = await readModes(host, queriesFor(all, anyMode))
  const withModes = all.map((facts) => ({ ...facts, mode: modes.get(facts.foreground.tty) ?? facts.mode }))
  const serving = await readServing(host, queriesFor(withModes, [{ listensOnPort: true }]))
  return withModes.map((facts) => ({ ...facts, listensOnPort: serving.get(facts.foreground.tty) ?? false }))
}

/** tmux counts in whole seconds, so this is between one and two. */
const QUIET_SECONDS = 2

/** A shell sleeps in these while it runs its hooks, on either side of writing its records. */
const WAITING_FOR_CHILD = /pipe|do_wait|wait4|sigsuspend/

interface Undecided {
  session: LiveSession
  ownShell: WaitingFacts['ownShell']
}

/** Settles the shells that their records account for, from four small files each. */
async function readShells({ host }: TmuxServer, sessions: LiveSession[]): Promise<(Activity | Undecided)[]> {
  const pids = sessions.filter(({ record }) => record.runsShell).flatMap((session) => pidOf(session) ?? [])
  const table = await readProcesses(host, pids)
  const inFront = sessions.flatMap((session) => {
    const shell = table.get(pidOf(session) ?? 0)
    return shell && shell.group === shell.foregroundGroup && isShell(shell.name) ? { session, shell } : []
  })
  // The kernel first: a shell that it finds past its hooks has by then recorded its command.
  const waitNames = await readWaitNames(
    host,
    inFront.map(({ shell }) => shell.pid),
  )
  const statuses = await readShellStatuses(inFront.map(({ session }) => session))
  const settled = new Map(
    inFront.map(({ session, shell }, at): [LiveSession, Activity | Undecided] => {
      const status = statuses[at]
      if (!status?.atPrompt) return [session, { session, ownShell: status ? 'busy' : 'unrecorded' }]
      const isResting = /[SI]/.test(shell.state) && !WAITING_FOR_CHILD.test(waitNames[at] ?? '')
      return [session, isResting ? IDLE : RUNNING]
    }),
  )
  return sessions.map((session) => settled.get(session) ?? { session, ownShell: null })
}

async function readPrograms(server: TmuxServer, undecided: Undecided[]): Promise<Map<LiveSession, Activity>> {
  const foregrounds = await readForegrounds(undecided.map(({ session }) => session))
  const listeners = undecided
    .map((entry, at) => ({ ...entry, foreground: foregrounds[at]! }))
    .filter(({ foreground }) => foreground.listening !== 'none')
  // Callers count on this trip through tmux to have brought a waiting program's output to the log.
  const texts = await readPaneTexts(listeners.map(({ session }) => session.pane))
  const shown = listeners.flatMap((listener, at) => (texts[at] ? { ...listener, text: texts[at] } : []))
  const facts = await addCostlyFacts(
    server.host,
    shown.map(({ foreground, ownShell, text }) => ({
      foreground,
      ownShell,
      cue: findCue(text),
      alternateScreen: text.alternateScreen,
      isQuiet: text.silentSeconds >= QUIET_SECONDS,
      mode: 'line',
      listensOnPort: false,
    })),
  )
  return new Map(shown.map(({ session }, at) => [session, decideActivity(facts[at]!)]))
}

/** The wrapper reads the terminal for a moment once the command has ended, which is no wait for input. */
async function dropEnded({ host }: TmuxServer, activities: Map<LiveSession, Activity>): Promise<void> {
  const waiting = [...activities].filter(([, { state }]) => state === 'waiting').map(([session]) => session)
  const living = await readProcesses(
    host,
    waiting.flatMap((session) => pidOf(session) ?? []),
  )
  for (const session of waiting) if (!living.has(pidOf(session) ?? 0)) activities.delete(session)
}

/** What each session is doing now. All must be on one host. */
export async function readActivities(sessions: LiveSession[]): Promise<Activity[]> {
  const server = sessions[0]?.server
  if (!server) return []
  const shells = await readShells(server, sessions)
  const programs = await readPrograms(
    server,
    shells.filter((entry) => 'session' in entry),
  )
  await dropEnded(server, programs)
  return shells.map((entry) => ('session' in entry ? (programs.get(entry.session) ?? RUNNING) : entry))
}
