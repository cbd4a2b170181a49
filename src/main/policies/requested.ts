import type { SessionFacts } from './policy'

/** When the user asks for memory, timers that are turned off no longer hold anything back. Every guard and switch does. */
export function asRequested(session: SessionFacts): SessionFacts {
  const settings = {
    ...session.settings,
    offscreenTerminalMinutes: 0,
    agentHibernationIdleMinutes: 0,
    idleReapMinutes: 0,
    idleReapRunningPrograms: false,
  }
  return { ...session, settings }
}
