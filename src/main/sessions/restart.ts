import { join as shellJoin } from 'shlex'
import { readShellStates } from '../../core/activity/shell-state'
import { readAgent } from '../../core/agents/agent'
import type { Installation } from '../../core/installation'
import { makeLive, sendInput } from '../../core/sessions/input'
import { readRecord, updateRecord } from '../../core/sessions/record'
import { exitFile, isLive, type Session, withSession } from '../../core/sessions/session'
import { wake } from '../../core/sessions/sleep'
import type { SessionId } from '../../shared/session'

/** A shell that is going down may yet record its command's death by SIGHUP, SIGINT or SIGKILL. */
const CUT_SHORT = [null, 129, 130, 137]
/** After this, a finished command's pane is alive only if its children are. */
const WRAPPER_EXIT_MS = 3000

/** The command line that a session is running, or was when it stopped. An agent is resumed instead. */
export async function commandInProgress(session: Session): Promise<string | null> {
  const { runsShell, command } = session.record
  if (!runsShell) return command && shellJoin(command)
  if ((await readAgent(session))?.conversationId) return null
  const [shell] = await readShellStates([session])
  return shell && CUT_SHORT.includes(shell.exitCode) ? shell.command : null
}

/** Runs a session's command again under its old output. A shell is given `line` to run. */
export async function startAgain(
  installation: Installation,
  id: SessionId,
  line: string | null,
): Promise<void> {
  const toType = await withSession(installation, id, async (session) => {
    if (isLive(session)) throw new Error('It is already running')
    if (
      session.pane &&
      !session.pane.dead &&
      session.ended &&
      Date.now() - session.ended.at > WRAPPER_EXIT_MS
    ) {
      throw new Error('What it started in the background is still running. End the session first.')
    }
    const { runsShell, command } = session.record
    if (!line && (await readAgent(session))) return makeLive(installation, session).then(() => null)
    const interrupted = line ?? (await commandInProgress(session))
    await wake(installation, session, runsShell ? null : command)
    return runsShell ? interrupted : null
  })
  if (toType) await sendInput(installation, id, `${toType}\r`)
}

/** Turns a finished session into a sleeping one, with the screen that it ended on. */
export async function reopen(installation: Installation, id: SessionId): Promise<void> {
  // One that was closed while its host was away is still running there.
  if (readRecord(installation, id)?.awaitsEnd) {
    await updateRecord(installation, id, { ended: null, placed: true, awaitsEnd: undefined })
    return
  }
  return withSession(installation, id, async ({ server, dir }) => {
    await server.host.remove([exitFile(dir)])
    await updateRecord(installation, id, { ended: null, placed: true })
  })
}
