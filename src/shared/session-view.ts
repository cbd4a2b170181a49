import type { Outage, PausedBy, Question, SessionId, SessionSummary, TerminalSize } from './session'

/** A session as the canvas needs it. */
export interface SessionView extends SessionSummary, TerminalSize {
  /** What runs in the foreground, or ran last. */
  program: string
  hasOwnName: boolean
  /** Set while its host cannot be reached. */
  outage: Outage | null
  runsShell: boolean
  /** The pid of Tundra's own script in its pane, which records the exit and cannot be ended by itself. */
  wrapperPid: number | null
  pinned: boolean
  /** The id of the task that it belongs to. */
  task: string | null
  pausedBy: PausedBy | null
  /** Why it was ended to free memory. It is set until the session runs again. */
  endedBecause: string | null
  /** The user has put it on a canvas. One that a script started is shown only in passing. */
  placed: boolean
  /** What a waiting program asks, unless it is a full-screen one. */
  question: Question | null
  /** It is stuck on a question. A REPL, a pager or an editor merely takes keys. */
  needsAnswer: boolean
  lastOutputAt: number
  lastBellAt: number
  /** Its agent exited when it was resumed. It is hibernated still, and its screen shows the error. */
  resumeFailed: boolean
  /** The user left its shell with `exit` or Ctrl-D, which closes the terminal. */
  shellWasLeft: boolean
}

/** What the user sees a terminal called: the name that it was given, else its title, else its program and folder. */
export function labelOf(session: SessionView | undefined): string {
  if (!session) return 'Unknown session'
  return session.hasOwnName ? session.name : (session.title ?? session.name)
}

export interface SessionChanges {
  updated: SessionView[]
  removed: SessionId[]
}

/** The visible rows of a terminal, with their colour sequences. */
export interface Preview {
  id: SessionId
  rows: string[]
}
