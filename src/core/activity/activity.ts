import { readProcesses } from '../processes/process-table'
import { type LiveSession, pidOf } from '../sessions/session'
import type { TmuxServer } from '../tmux/server'
import { addCostlyFacts } from './costly-facts'
import { findCue } from './cues'
import { type Activity, decideActivity, IDLE, RUNNING, type WaitingFacts } from './decide-waiting'
import { readForegrounds } from './foreground'
import { readWaitNames } from './kernel-waits'
import { readPaneTexts } from './pane-text'
import { isShell } from './programs'
import { readShellStatuses } from './shell-state'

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
