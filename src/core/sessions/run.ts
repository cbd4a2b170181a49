import type { Page } from '../../shared/output'
import type { SessionId, SessionSummary } from '../../shared/session'
import { withoutEcho } from '../output/echo'
import { BEGINNING } from '../output/log'
import { type OutputRequest, type Reader, readOutput } from '../output/read-output'
import { encodeSnapshot } from '../output/snapshot-token'
import { createSession, type SessionRequest } from './create'
import { deliverInput, type Input } from './input'
import { remember } from './recent'
import type { Session } from './session'
import { summarize } from './summary'
import { waitFor } from './wait'

/** A session's fields, and a page of its output. */
export type Report = SessionSummary & Page

interface Patience {
  timeoutMs: number
  signal?: AbortSignal
}

export async function report(reader: Reader, session: Session, request: OutputRequest): Promise<Report> {
  // The state first: output that is read after it is never older than it.
  const summary = await summarize(session)
  return { ...summary, ...(await readOutput(reader, session, request)) }
}

/** Starts a session, and reports once it exits, waits for input or has had its time. Moves no cursor. */
export async function startAndWait(
  reader: Reader,
  request: SessionRequest,
  patience: Patience,
): Promise<Report> {
  const { id } = remember(await createSession(reader.installation, request))
  const { session } = await waitFor(reader.installation, id, { for: 'input' }, patience)
  return report(reader, session, { since: encodeSnapshot(id, BEGINNING) })
}

/** Sends input, and reports what followed it once the program waits again, exits or has had its time. */
export async function sendAndWait(
  reader: Reader,
  id: SessionId,
  input: Input,
  patience: Patience,
): Promise<Report> {
  const { session: target, before } = await deliverInput(reader.installation, id, input)
  remember(target)
  const { session } = await waitFor(
    reader.installation,
    id,
    { for: 'input', after: before.position },
    patience,
  )
  const reply = await report(reader, session, { since: before.snapshot })
  return 'text' in input
    ? { ...reply, ...withoutEcho(reply, input.text, before.prompt, target.pane.cols) }
    : reply
}
