import { type Decision, type ReclaimAction, touchesOnlyViewer } from '../../shared/reclamation'
import { ecoHibernation } from './eco-hibernation'
import { idleReap } from './idle-reap'
import { offscreen } from './offscreen'
import { park } from './park'
import type { Policy, SessionFacts } from './policy'

/** The policies that act on a timer, in order of what they cost the user. */
const timerPolicies: Policy[] = [park, offscreen, ecoHibernation, idleReap]

export interface Step {
  session: SessionFacts
  action: ReclaimAction
  reason: string
}

/** Cheapest first. Each policy is asked by itself, so no timer can disable another. */
export function dueSteps(sessions: SessionFacts[], now: number, timerScale: number): Step[] {
  return timerPolicies.flatMap((policy) =>
    sessions.flatMap((session) => {
      const decision = policy.decide(session, now, timerScale)
      return decision.kind === 'act' ? { session, action: decision.action, reason: decision.reason } : []
    }),
  )
}

/** What happens next to the session's processes, else why nothing does. */
export function outlookOf(session: SessionFacts, now: number, timerScale: number): Decision {
  const decisions = timerPolicies
    .filter(({ action }) => !touchesOnlyViewer(action))
    .map((policy) => policy.decide(session, now, timerScale))
  const nearest = session.agentChangedAt === null ? idleReap : ecoHibernation
  return (
    decisions.find(({ kind }) => kind === 'act') ??
    decisions.find(({ kind }) => kind === 'later') ??
    nearest.decide(session, now, timerScale)
  )
}
