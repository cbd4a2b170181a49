import { z } from 'zod'
import { MAX_INPUT_BYTES } from '../limits'
import { hostId, type SessionId, sessionId } from '../session'
import { call, event, message } from './declare'

export interface AgentChoice {
  program: string
  title: string
}

/** What an agent asks, as its screen shows it. */
const agentDialog = z.object({ lines: z.array(z.string()), choices: z.array(z.string()) })
export type AgentDialog = z.infer<typeof agentDialog>

export interface AttentionItem {
  id: SessionId
  /** The first three last until they are answered, the others until the terminal has been looked at. */
  kind: 'agent-asks' | 'program-asks' | 'paused' | 'agent-done' | 'failed' | 'finished' | 'bell' | 'message'
  text: string
  dialog?: AgentDialog
  at: number
}

export const isQuestion = ({ kind }: AttentionItem): boolean =>
  kind === 'agent-asks' || kind === 'program-asks' || kind === 'paused'

export const agents = {
  installed: call(hostId).returns<AgentChoice[]>(),
  /** Types the agent's name at a new terminal's first prompt. */
  start: call(sessionId, z.string().regex(/^\w[\w-]*$/)).returns(),
  /** What hibernating each would lose, if anything. */
  wouldLose: call(z.array(sessionId).max(10_000)).returns<{ id: SessionId; description: string }[]>(),
  hibernate: call(sessionId).returns(),
  /** Sends one message, resuming the agent if need be. Rejects while it has a question or a draft open. */
  tell: call(sessionId, z.string().max(MAX_INPUT_BYTES)).returns(),
  /** Picks a choice by its index. Rejects if the agent no longer shows this dialog. */
  answer: call(sessionId, agentDialog, z.int().nonnegative()).returns(),
  /** Gives a hibernated or sleeping session's prompt, without resuming its agent. */
  useShell: call(sessionId).returns(),
}

export const attention = {
  /** Questions first, then the oldest first. */
  list: call().returns<AttentionItem[]>(),
  /** Drops every item but the questions. */
  clear: message(),
  /** Lists a terminal with this text, as `tundra notify` does. */
  notify: call(sessionId, z.string().trim().min(1).max(10_000)).returns(),
  onChanged: event<AttentionItem[]>(),
}
