import type { Command } from 'commander'
import type { Installation } from '../core/installation'
import { loadSession } from '../core/sessions/session'
import { summarize } from '../core/sessions/summary'
import type { SessionId } from '../shared/session'
import { print } from './print'
import { describeState } from './wording'

/** Prints a session as it is now, after a command has changed it. */
export async function printState(command: Command, installation: Installation, id: SessionId): Promise<void> {
  const summary = await summarize(await loadSession(installation, id))
  print(command, summary, [describeState(summary)])
}
