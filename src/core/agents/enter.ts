import { setTimeout } from 'node:timers/promises'
import { poll } from '../scheduling/poll'
import type { LiveSession } from '../sessions/session'
import type { Agent } from './agent'
import { readInputScreen } from './input-box'

const ECHO_MS = 5000
const PAUSE_MS = 300

/** A CLI takes an Enter that it reads along with other keys for part of a paste, so those must show first. */
export async function pauseBeforeEnter(session: LiveSession, { adapter }: Agent): Promise<void> {
  await poll(async () => !adapter.isInputEmpty(await readInputScreen(session)), ECHO_MS)
  await setTimeout(PAUSE_MS)
}
