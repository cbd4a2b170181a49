import { setTimeout } from 'node:timers/promises'
import { isLive } from '../../core/model/session'
import { pidsOf, readJob } from '../../core/on-demand/find-server'
import { LONGEST_START_MS } from '../../core/on-demand/port-keeper'
import { type Endpoint, overlap, readSocketKeys, readSockets } from '../../core/on-demand/sockets'
import type { DescribedSession } from '../../core/sessions/describe'
import type { Sessions } from '../../core/sessions/sessions'
import { duration } from '../../shared/duration'
import { namePorts, type OnDemandMark, portsOf } from '../../shared/on-demand'
import type { SessionId } from '../../shared/session'

/** Each look takes a little of the processor from the server that is starting. */
const LOOK_MS = 500
const INTERRUPTED = 130

export interface Trouble {
  /** It follows the terminal's name. */
  title: string
  /** `null` if the user brought it about, and needs no notice. */
  problem: string | null
}

const failure = (problem: string | null): Trouble => ({ title: 'did not start', problem })

function exitOf(exitCode: number | null): Trouble {
  if (exitCode === null || exitCode === INTERRUPTED) return failure(null)
  return failure(`The server exited with code ${exitCode} before it listened. Its terminal shows why.`)
}

/** Why the server's command is no longer running; `null` while it is. */
async function whyOver(
  sessions: Sessions,
  session: DescribedSession,
  { command, folder, phase }: OnDemandMark,
): Promise<Trouble | null> {
  const { ended, record } = session
  if (ended) return exitOf(record.runsShell ? null : ended.exitCode)
  const shell = record.runsShell ? await sessions.shellState(session) : null
  if (!isLive(session) || shell?.commandCount === 0) {
    return {
      title: 'no longer starts on a connection',
      problem: `Its variables were only in memory, and went with its terminal. Do you want to start it again? It ran ${command} in ${folder}.`,
    }
  }
  if (shell?.atPrompt && phase === 'stopping')
    return failure('Tundra was cut short while it stopped the server. Start the server again.')
  return shell?.atPrompt ? exitOf(shell.exitCode) : null
}

/**
 * Gives `null` once a server that was told to start listens where it was `called`, or if nobody called, on any of its
 * old addresses. `relayed` resolves when every caller has got through to somebody. Rejects when aborted.
 */
export async function untilListening(
  sessions: Sessions,
  id: SessionId,
  mark: OnDemandMark,
  { called, relayed }: { called: Endpoint[]; relayed: Promise<unknown> },
  signal: AbortSignal,
): Promise<Trouble | null> {
  const wanted = called.length > 0 ? called : mark.listeners
  let areThrough = false
  let seenBefore = new Set<string>()
  void relayed.then(() => (areThrough = true))
  for (const deadline = performance.now() + LONGEST_START_MS; performance.now() < deadline;) {
    await setTimeout(LOOK_MS, undefined, { signal })
    const session = await sessions.describe(id)
    const over = await whyOver(sessions, session, mark)
    const { host } = session.server
    // The sockets before their owners, so that one which the server has just opened is not taken for a stranger's.
    const listening = (await readSockets(host)).filter(
      ({ state, local }) => state === 'listening' && wanted.some((end) => overlap(end, local)),
    )
    const hasLook = listening.length > 0 && !over && isLive(session)
    const ownKeys = await readSocketKeys(host, hasLook ? pidsOf((await readJob(session)).processes) : [])
    signal.throwIfAborted()
    const isOwn = listening.some(({ key }) => ownKeys.has(key))
    if (isOwn && areThrough) return null
    if (over && (over.problem === null || (!isLive(session) && !session.ended))) return over
    // One that is seen only once may have been the server's own test of whether the port is free.
    const taken = isOwn ? undefined : listening.find(({ key }) => over || seenBefore.has(key))
    if (taken)
      return failure(
        `Another program has taken port ${taken.local.port}. Free it, and start the server again.`,
      )
    if (over) return over
    seenBefore = new Set(listening.map(({ key }) => key))
  }
  const ports = namePorts(portsOf(wanted))
  return failure(`The server was not listening on ${ports} after ${duration(LONGEST_START_MS)}.`)
}
