import { expect } from 'vitest'
import { hibernate } from '../../agents/hibernate'
import type { Installation } from '../../installation'
import type { LiveSession, Locked } from '../../model/session'
import { createSession, type SessionRequest } from '../../sessions/create'
import { summarize } from '../../sessions/describe'
import { deliverInput, sendInput } from '../../sessions/input'
import { readLiveWork } from '../../sessions/live-work'
import { loadSession, withSession } from '../../sessions/load'
import { putToSleep } from '../../sessions/sleep'
import { screenOf } from '../fixtures'
import type { Sandbox } from '../sandbox'

export type AgentTerminal = Awaited<ReturnType<typeof openTerminal>>

/** A shell at its prompt, and what a user does with an agent in it. */
export async function openTerminal(
  installation: Installation,
  sandbox: Sandbox,
  request: SessionRequest = {},
) {
  const { id } = await createSession(installation, request)
  const load = async () => (await loadSession(installation, id)) as LiveSession
  const summary = async () => summarize(await load())
  const work = async () => (await readLiveWork([await load()]))[0]
  const locked = <T>(act: (session: Locked<LiveSession>) => Promise<T>) =>
    withSession(installation, id, (session) => act(session as Locked<LiveSession>))
  await expect.poll(async () => (await summary()).state).toBe('idle')
  return {
    id,
    summary,
    work,
    locked,
    screen: () => screenOf(sandbox, id),
    type: (text: string) => sendInput(installation, id, text),
    press: (key: string) => deliverInput(installation, id, { key }),
    hibernate: (quitMs?: number) => locked((session) => hibernate(session, quitMs)),
    sleep: () => locked((session) => putToSleep(installation, session)),
    /** Kills all that runs in the sandbox, with no time to tidy up. */
    async reboot() {
      const [{ local }, pids] = [installation, sandbox.processes()]
      await local.signal(pids, 'SIGSTOP')
      await local.signal(pids, 'SIGKILL')
      await expect.poll(async () => (await summary()).state).toBe('asleep')
    },
    expectState: (state: string) => expect.poll(async () => (await summary()).state).toBe(state),
    expectStatus: (status?: string) => expect.poll(async () => (await summary()).agent?.status).toBe(status),
    expectKept: (reason: RegExp) =>
      expect.poll(work).toEqual({ kind: 'agent', description: expect.stringMatching(reason) }),
    expectFree: () =>
      expect.poll(work).toEqual({ kind: 'program', description: expect.any(String), canHibernate: true }),
  }
}
