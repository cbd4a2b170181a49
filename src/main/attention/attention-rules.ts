import type { ShellState } from '../../core/activity/shell-integration'
import type { AgentDialog, AttentionItem } from '../../shared/bridge/agents'
import { duration } from '../../shared/duration'
import { boundedLine } from '../../shared/one-line'
import type { SessionView } from '../../shared/session-view'

/** The user has probably watched a command that took less than this, so its end is not listed. */
const LONG_COMMAND_MS = 10_000
/** The exit codes of a command that the user interrupted or suspended, on Linux and macOS. */
const BY_THE_USER = [130, 146, 148]

const LONGEST_WORDS = 500

export type Need = Pick<AttentionItem, 'kind' | 'text'>

/** What an agent's item says until its screen has been read, and wherever it is stored. */
const UNREAD = { 'agent-asks': 'Needs your answer', 'agent-done': 'Done' }

export const isOfAgent = <N extends Need>(need: N): need is N & { kind: keyof typeof UNREAD } =>
  need.kind in UNREAD

export function withoutWords({ dialog: _dialog, ...item }: AttentionItem): AttentionItem {
  return isOfAgent(item) ? { ...item, text: UNREAD[item.kind] } : item
}

/** An agent's item, saying what it asks or what it last said. */
export function withWords(
  item: AttentionItem,
  { dialog, reply }: { dialog: AgentDialog | null; reply: string },
): AttentionItem {
  const line = (text: string): string => boundedLine(text, LONGEST_WORDS)
  if (item.kind === 'agent-done') return reply ? { ...item, text: line(reply) } : item
  return dialog
    ? { ...item, dialog, text: line(dialog.lines.join(' · ')) || UNREAD['agent-asks'] }
    : withoutWords(item)
}

/** What a session is stuck on, for as long as it is. */
export function questionOf(view: SessionView): Need | null {
  const { needsAnswer, agent, question, pausedBy, pauseReason } = view
  if (pausedBy && pausedBy !== 'user') return { kind: 'paused', text: `Paused because ${pauseReason}` }
  if (!needsAnswer) return null
  if (agent) return { kind: 'agent-asks', text: UNREAD['agent-asks'] }
  return { kind: 'program-asks', text: question?.text.trim() || 'Waiting for input' }
}

function ending(command: string, exitCode: number | null, ms: number): Need | null {
  if (exitCode === null || BY_THE_USER.includes(exitCode) || ms < LONG_COMMAND_MS) return null
  return exitCode === 0
    ? { kind: 'finished', text: `Finished in ${duration(ms)}: ${command}` }
    : { kind: 'failed', text: `Exit ${exitCode} after ${duration(ms)}: ${command}` }
}

export function commandEnding({
  command,
  exitCode,
  commandStartedAt,
  commandEndedAt,
}: ShellState): Need | null {
  if (commandStartedAt === null || commandEndedAt === null) return null
  return ending(command ?? 'a command', exitCode, commandEndedAt - commandStartedAt)
}

/** As much of a session as it takes to see, at the next look, what is new. It is stored at a handover. */
export interface Seen {
  state: string
  agentStatus: string | null
  lastBellAt: number
}

export const seenOf = ({ state, agent, lastBellAt }: SessionView): Seen => ({
  state,
  agentStatus: agent?.status ?? null,
  lastBellAt,
})

/** What has happened between two looks at a session. A shell's commands are left to `commandEnding`. */
export function newsOf(before: Seen, now: SessionView): Need | null {
  // After an answer, it can finish before the next look has seen it work.
  if (
    ['working', 'needs-you'].includes(before.agentStatus ?? '') &&
    now.agent?.status === 'done' &&
    now.state === 'waiting'
  )
    return { kind: 'agent-done', text: UNREAD['agent-done'] }
  if (before.state !== 'exited' && now.state === 'exited' && !now.runsShell && now.placed)
    return ending(now.command, now.exitCode, now.runtimeMs)
  return now.lastBellAt > before.lastBellAt ? { kind: 'bell', text: 'Rang the bell' } : null
}
