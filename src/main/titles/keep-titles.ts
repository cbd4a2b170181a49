import type { LastRun } from '../../core/activity/titles'
import { isShell } from '../../core/activity/programs'
import { isLive } from '../../core/model/session'
import type { Timers } from '../../core/scheduling/timers'
import type { Sessions } from '../../core/sessions/sessions'
import type { SessionId } from '../../shared/session'
import type { SessionView } from '../../shared/session-view'

/** Most commands are over sooner, and cost no write. A shell outlives its program by less in a shutdown. */
const SAVE_AFTER_MS = 2000
/** A title that counts seconds or files is saved only this often. */
const SAVE_AGAIN_AFTER_MS = 15_000

interface Kept {
  /** What ran at the last poll. */
  running: LastRun | null
  saved: LastRun | null
  isSaveDue: boolean
  /** The last title under a program other than a shell. One that the user sets at the prompt is meant to stay. */
  programsTitle?: string | null
}

const runOf = ({ state, program, title }: SessionView): LastRun | null =>
  state === 'running' || state === 'waiting' ? { program, title } : null

const isSame = (a: LastRun | null, b: LastRun | null): boolean =>
  a?.program === b?.program && a?.title === b?.title

/**
 * Saves what runs in each terminal, so that it keeps its name through a reboot. Also takes away the title that a
 * program has left behind, which would otherwise be shown for the shell and for every later program.
 */
export function keepTitles(sessions: Sessions, timers: Timers): void {
  const { monitor } = sessions
  const keptById = new Map<SessionId, Kept>()

  async function save(id: SessionId, kept: Kept): Promise<void> {
    kept.isSaveDue = false
    const session = monitor.get(id)
    const isAgentAway = session?.summary.state === 'hibernated'
    if (!session || !isLive(session) || isAgentAway || isSame(kept.running, kept.saved)) return
    kept.saved = kept.running
    await sessions.saveLastRun(session, kept.saved)
  }

  function look(view: SessionView): void {
    const { id, state, title } = view
    const kept = keptById.get(id) ?? { running: null, saved: null, isSaveDue: false }
    keptById.set(id, kept)
    kept.running = runOf(view)
    if (kept.running && !isShell(view.program)) kept.programsTitle = title
    if (state === 'idle') {
      if (title && [kept.programsTitle, kept.saved?.title].includes(title))
        timers.run(() => sessions.clearTitle(id))
      kept.programsTitle = null
    }
    if (kept.isSaveDue || isSame(kept.running, kept.saved)) return
    kept.isSaveDue = true
    const isRetitled = kept.saved?.title && kept.running?.program === kept.saved.program
    timers.after(isRetitled ? SAVE_AGAIN_AFTER_MS : SAVE_AFTER_MS, () => save(id, kept))
  }

  monitor.on('changed', ({ updated, removed }) => {
    for (const view of updated) look(view)
    for (const id of removed) keptById.delete(id)
  })
}
