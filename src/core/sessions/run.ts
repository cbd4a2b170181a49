import type { Page } from '../../shared/output'
import type { SessionId, SessionSummary } from '../../shared/session'
import { withoutEcho } from '../output/echo'
import { BEGINNING, encodeSnapshot } from '../output/log'
import { createSession, type SessionRequest } from './create'
import { endSession } from './end'
import { deliverInput, type Input } from './input'
import { remember } from './load'
import { type OutputRequest, type Reader, readOutput } from './reading'
import { type Waited, waitFor } from './wait'

/** A session's fields, and a page of its output. */
export type Report = SessionSummary & Page

interface Patience {
  timeoutMs: number
  signal?: AbortSignal
}

/** The state is taken before the output is read, so that the output is never the older of the two. */
export async function report(
  reader: Reader,
  { session, summary }: Pick<Waited, 'session' | 'summary'>,
  request: OutputRequest,
): Promise<Report> {
  return { ...summary, ...(await readOutput(reader, session, request)) }
}

/** Starts a session, and reports once it exits, waits for input or has had its time. Moves no cursor. */
export async function startAndWait(
  reader: Reader,
  request: SessionRequest,
  patience: Patience,
): Promise<Report> {
  const { id } = remember(await createSession(reader.installation, request))
  const waited = await waitFor(reader.installation, id, { for: 'input' }, patience)
  return report(reader, waited, { since: encodeSnapshot(id, BEGINNING) })
}

/** Runs a command to its exit. One that has had its time, or whose wait is cancelled, is ended. */
export async function runToEnd(
  reader: Reader,
  request: SessionRequest,
  patience: Patience,
): Promise<{ report: Report; isOverdue: boolean }> {
  const { installation } = reader
  const { id } = remember(await createSession(installation, request))
  let waited: Waited | undefined
  try {
    waited = await waitFor(installation, id, { for: 'exit' }, patience)
  } finally {
    if (waited?.outcome !== 'exit') await endSession(installation, id)
  }
  const isOverdue = waited.outcome !== 'exit'
  if (isOverdue) waited = await waitFor(installation, id, { for: 'exit' }, { timeoutMs: 0 })
  return { report: await report(reader, waited, { since: encodeSnapshot(id, BEGINNING) }), isOverdue }
}

/** Sends input, and reports what followed it once the program waits again, exits or has had its time. */
export async function sendAndWait(
  reader: Reader,
  id: SessionId,
  input: Input,
  patience: Patience,
): Promise<Report> {
  const { session: target, before } = await deliverInput(reader.installation, id, input)
  const waited = await waitFor(reader.installation, id, { for: 'input', after: before.position }, patience)
  const reply = await report(reader, waited, { since: before.snapshot })
  return 'text' in input
    ? { ...reply, ...withoutEcho(reply, input.text, before.prompt, target.pane.cols) }
    : reply
}
