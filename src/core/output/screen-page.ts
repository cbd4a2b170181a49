import type { Page } from '../../shared/output'
import type { Installation } from '../installation'
import { poll } from '../scheduling/poll'
import { lastScreen } from '../sessions/saved-screen'
import { isLive, loadSession, runtimeOf, type Session } from '../sessions/session'
import { readLogEnd } from './log-end'
import { plainLines } from './plain-text'

/** The pane dies once tmux has read its last output, but not while children of the command still run. */
const LAST_OUTPUT_MS = 1000

async function visibleLines(installation: Installation, session: Session): Promise<string[]> {
  if (isLive(session)) {
    const [screen = ''] = await session.server.run([['capture-pane', '-p', '-t', session.pane.id]])
    return screen.trimEnd() ? screen.trimEnd().split('\n') : []
  }
  const settled = await poll(async () => {
    const fresh = await loadSession(installation, session.id)
    return fresh.pane?.dead !== false && fresh
  }, LAST_OUTPUT_MS)
  const { data, rows } = await lastScreen(
    installation,
    settled ?? (await loadSession(installation, session.id)),
  )
  return data ? plainLines(data).slice(-rows) : []
}

/** What the terminal shows, or last showed. Its lines are numbered from the top of the screen. */
export async function readScreenPage(installation: Installation, session: Session): Promise<Page> {
  const { snapshot } = await readLogEnd(session)
  const lines = await visibleLines(installation, session)
  return {
    lines,
    firstLine: 0,
    totalLines: lines.length,
    remainingLines: 0,
    evictedLines: 0,
    evictedBytes: 0,
    snapshot,
    truncated: false,
    exitCode: session.ended?.exitCode ?? null,
    runtimeMs: runtimeOf(session),
  }
}
