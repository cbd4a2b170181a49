import type { OnDemandSuggestion, ServerPlan } from '../on-demand'
import { sessionId } from '../session'
import { call } from './declare'

export const onDemand = {
  /** What marking would stop and run again. Rejects, with the reason, if the terminal cannot be marked. */
  preview: call(sessionId).returns<ServerPlan>(),
  /** Lets the terminal's server sleep, and start again on its next connection. Rejects as `preview` does. */
  mark: call(sessionId).returns<ServerPlan>(),
  /** A server that is asleep starts again. */
  unmark: call(sessionId).returns(),
  suggestions: call().returns<OnDemandSuggestion[]>(),
}
