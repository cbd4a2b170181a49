import { type Notice, onDemandNoticeKey, pauseNoticeKey } from '../../shared/notice'
import type { SessionId } from '../../shared/session'
import { openFolder } from '../features/tasks/starting'
import { showSession } from '../nodes/terminal/lifecycle'
import { tundra } from '../state/bridge'
import { runCommand } from '../state/commands'
import { startSessionsAgain } from '../state/session-actions'
import { sessionOf } from '../state/sessions'
import { useGlobalSettings } from '../state/settings'
import { attempt, type ShownNotice, showNotice, withdrawNotice } from '../ui/notices'
import { closeOverlay } from '../ui/overlays'
import { confirm } from '../ui/questions'
import { showLedger } from './commands'

/** Where a notice's button can lead. A phone has no panels. */
export interface Places {
  session: (id: SessionId) => void
  memory?: () => void
  ledger?: () => void
}

const ON_CANVAS: Places = {
  session(id) {
    const session = sessionOf(id)
    if (session) showSession(session)
  },
  memory: () => runCommand('memory'),
  ledger: showLedger,
}

function actionFor(offer: Notice['offer'], places: Places): ShownNotice['action'] {
  switch (offer?.kind) {
    case undefined:
      return undefined
    case 'resume-or-end':
      return { label: 'Resume', run: () => tundra.sessions.resume(offer.session) }
    case 'show-memory':
      return places.memory && { label: 'Choose a session', run: places.memory }
    case 'show-ledger':
      return places.ledger && { label: 'Show the ledger', run: places.ledger }
    case 'copy':
      return { label: offer.label ?? 'Copy my text', run: () => tundra.app.writeClipboard(offer.text) }
    case 'show-session':
      return { label: 'Go to it', run: () => places.session(offer.session) }
    case 'start-all':
      return {
        label: offer.sessions.length > 1 ? 'Start all again' : 'Start it again',
        run: () => startSessionsAgain(offer.sessions),
      }
    case 'start-again':
      return {
        label: 'Start again',
        run() {
          places.session(offer.session)
          return tundra.sessions.startAgain(offer.session, offer.line)
        },
      }
  }
}

function show({ offer, ...notice }: Notice, places: Places): void {
  if (offer?.kind === 'start-all') for (const id of offer.sessions) withdrawNotice(onDemandNoticeKey(id))
  if (offer?.kind !== 'resume-or-end')
    return showNotice({
      ...notice,
      action: actionFor(offer, places),
      staysLonger: offer?.kind === 'show-ledger',
    })
  // A notice that was kept for the next window may be about a pause that has lifted since.
  const session = sessionOf(offer.session)
  if (!session?.paused) return
  const otherAction = { label: 'End', run: () => tundra.sessionMemory.kill(session.id, session.host) }
  showNotice({ ...notice, action: actionFor(offer, places), otherAction })
}

async function explainQuit(): Promise<void> {
  const title = 'Your terminals keep running'
  const detail = useGlobalSettings.getState().keepWatchingAfterQuit
    ? 'Quitting ends nothing. A small watcher stays behind, so idle shells still sleep and finished agents still hibernate. You can turn it off in Settings. Quitting in a moment…'
    : 'Quitting ends nothing: open Tundra again and everything is where you left it. Quitting in a moment…'
  if (await confirm({ title, detail, action: 'Quit now', isSafe: true, key: 'quit' }))
    await tundra.app.quit({ sleepIdle: false })
  else tundra.app.cancelQuit()
}

export function listenToNotices(places: Places): void {
  tundra.app.onNotice((notice) => show(notice, places))
  tundra.sessions.onChanged(({ updated }) => {
    for (const { id, paused } of updated) if (!paused) withdrawNotice(pauseNoticeKey(id))
  })
}

/** Handles the notices and requests that the main process sends without being asked. */
export function listenToMain(): void {
  listenToNotices(ON_CANVAS)
  tundra.app.onOpenFolder((cwd) => attempt('The folder was not opened in full', () => openFolder(cwd)))
  tundra.app.onFirstQuit(() => void explainQuit())
  tundra.app.onQuitCalledOff(() => closeOverlay('quit'))
}
