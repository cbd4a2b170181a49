import { isDeepStrictEqual } from 'node:util'
import type QuickLRU from 'quick-lru'
import { MAX_TERMINALS } from '../../shared/limits'
import type { Host } from '../hosts/host'
import { type LiveSession, mapByHost, pidOf } from '../model/session'
import { readListeningPorts } from '../processes/open-files'
import { readProcesses } from '../processes/process-table'
import { cacheKind } from '../storage/caches'
import type { TmuxServer } from '../tmux/server'
import { type Activity, decideActivity, findCue, IDLE, RUNNING, type WaitingFacts } from './decide-waiting'
import { readForegrounds } from './foreground'
import { readWaitNames } from './kernel-waits'
import { isShell } from './programs'
import { readShellStatuses } from './shell-integration'
import { readPaneTexts, readTerminalModes, TERMINAL_MODES, type TerminalMode } from './terminal-state'

/** An answer is reused for at most this long, in case something has changed that the cheap facts do not show. */
const REMEMBER_MS = 15_000

/** A question about one terminal, whose answer costs a process. */
interface Query {
  tty: string
  /** The processes in its foreground. */
  pids: number[]
  /** Everything cheap that is known about the terminal. While this stays the same, the last answer is reused. */
  situation: string
}

interface Remembered<Answer> {
  situation: string
  answer: Answer
  at: number
}

const cachedModes = cacheKind<Remembered<TerminalMode>>(MAX_TERMINALS)
const cachedServing = cacheKind<Remembered<boolean>>(MAX_TERMINALS)

/** Gives the answers by terminal, and calls `read` only for those that have no usable earlier answer. */
async function answerWithCache<Answer>(
  cache: QuickLRU<string, Remembered<Answer>>,
  queries: Query[],
  read: (queries: Query[]) => Promise<(Answer | null)[]>,
): Promise<Map<string, Answer>> {
  const now = performance.now()
  const answers = new Map<string, Answer>()
  for (const { tty, situation } of queries) {
    const last = cache.get(tty)
    if (last?.situation === situation && now - last.at < REMEMBER_MS) answers.set(tty, last.answer)
  }
  const open = queries.filter(({ tty }) => !answers.has(tty))
  const fresh = open.length > 0 ? await read(open) : []
  for (const [at, { tty, situation }] of open.entries()) {
    const answer = fresh[at] ?? null
    if (answer === null) continue
    answers.set(tty, answer)
    cache.set(tty, { situation, answer, at: now })
  }
  return answers
}

async function readServing(host: Host, queries: Query[]): Promise<boolean[]> {
  const ports = await readListeningPorts(
    host,
    queries.flatMap(({ pids }) => pids),
  )
  return queries.map(({ pids }) => pids.some((pid) => ports.has(pid)))
}

/** Asks about the terminals whose activity one of these changes would alter. */
function queriesFor(all: WaitingFacts[], changes: Partial<WaitingFacts>[]): Query[] {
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
async function addCostlyFacts({ host, caches }: TmuxServer, all: WaitingFacts[]): Promise<WaitingFacts[]> {
  const anyMode = TERMINAL_MODES.map((mode) => ({ mode }))
  const modes = await answerWithCache(caches.of(cachedModes), queriesFor(all, anyMode), (open) =>
    readTerminalModes(
      host,
      open.map(({ tty }) => tty),
    ),
  )
  const withModes = all.map((facts) => ({ ...facts, mode: modes.get(facts.foreground.tty) ?? facts.mode }))
  const serving = await answerWithCache(
    caches.of(cachedServing),
    queriesFor(withModes, [{ listensOnPort: true }]),
    (open) => readServing(host, open),
  )
  return withModes.map((facts) => ({ ...facts, listensOnPort: serving.get(facts.foreground.tty) ?? false }))
}

/** tmux counts in whole seconds, so a program counts as quiet after between one and two. */
const QUIET_SECONDS = 2

/** A shell sleeps in these while it runs its hooks, on either side of writing its records. */
const WAITING_FOR_CHILD = /pipe|do_wait|wait4|sigsuspend/

interface Undecided {
  session: LiveSession
  ownShell: WaitingFacts['ownShell']
}

/** Decides for each shell that is at its prompt, from four small files. The rest need a look at their programs. */
async function readShells({ host }: TmuxServer, sessions: LiveSession[]): Promise<(Activity | Undecided)[]> {
  const pids = sessions.filter(({ record }) => record.runsShell).flatMap((session) => pidOf(session) ?? [])
  const table = await readProcesses(host, pids)
  const inFront = sessions.flatMap((session) => {
    const shell = table.get(pidOf(session) ?? 0)
    return shell && shell.group === shell.foregroundGroup && isShell(shell.name) ? { session, shell } : []
  })
  // The kernel is asked before the records are read: a shell that is past its hooks has by then recorded its command.
  const waitNames = await readWaitNames(
    host,
    inFront.map(({ shell }) => shell.pid),
  )
  const statuses = await readShellStatuses(inFront.map(({ session }) => session))
  const settled = new Map(
    inFront.map(({ session, shell }, at): [LiveSession, Activity | Undecided] => {
      const status = statuses[at]
      if (!status?.atPrompt) return [session, { session, ownShell: status ? 'busy' : 'unrecorded' }]
      const isWaitingForKeys = /[SI]/.test(shell.state) && !WAITING_FOR_CHILD.test(waitNames[at] ?? '')
      return [session, isWaitingForKeys ? IDLE : RUNNING]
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
    server,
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

/** What each session is doing now. */
export const readActivities = (sessions: LiveSession[]): Promise<Activity[]> =>
  mapByHost(sessions, readOnHost)

async function readOnHost(server: TmuxServer, sessions: LiveSession[]): Promise<Activity[]> {
  const shells = await readShells(server, sessions)
  const programs = await readPrograms(
    server,
    shells.filter((entry) => 'session' in entry),
  )
  await dropEnded(server, programs)
  return shells.map((entry) => ('session' in entry ? (programs.get(entry.session) ?? RUNNING) : entry))
}
