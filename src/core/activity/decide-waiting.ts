import type { Question } from '../../shared/session'
import { asksForSecret, type Cue } from './cues'
import type { Foreground } from './listening'
import type { TerminalMode } from './terminal-mode'

export interface Activity {
  state: 'idle' | 'running' | 'waiting'
  /** Set when the state is `waiting`. */
  question: Question | null
  /** It is stuck on a question. False for a REPL, a pager or an editor, which merely take keys. */
  needsAnswer: boolean
}

export const IDLE: Activity = { state: 'idle', question: null, needsAnswer: false }
export const RUNNING: Activity = { state: 'running', question: null, needsAnswer: false }

export interface WaitingFacts {
  foreground: Foreground
  cue: Cue
  mode: TerminalMode
  alternateScreen: boolean
  /** Nothing was printed for a second or more. */
  isQuiet: boolean
  listensOnPort: boolean
  /** The session's own shell is in the foreground, and either keeps no records or says that it is busy. */
  ownShell: 'unrecorded' | 'busy' | null
}

function isWaiting(facts: WaitingFacts): boolean {
  const { foreground, cue, mode, alternateScreen, isQuiet } = facts
  const { listening, role } = foreground
  if (listening === 'blocked') return true
  if (listening === 'none' || role === 'monitor') return false

  if (mode !== 'raw' && (listening === 'unknown' || role === 'relay')) {
    // Only the text is left to go by.
    return cue.kind !== null && (isQuiet || cue.kind === 'question' || mode === 'hidden')
  }
  if (mode !== 'raw' && listening === 'select') {
    // A read with a time limit, unless the select is on something else.
    if (foreground.hasOtherSources) return false
    return role === 'shell' ? cue.kind !== null || isQuiet : cue.kind === 'prompt' || cue.kind === 'question'
  }

  if (cue.kind !== null || alternateScreen || mode === 'hidden') return true
  if (role === 'relay') return false
  // It takes keys and shows no prompt: a server or watcher with hot keys, or a spinner.
  if (facts.listensOnPort || foreground.watchesFiles || cue.saysServing) return false
  return mode === 'line' || isQuiet
}

export function decideActivity(facts: WaitingFacts): Activity {
  if (!isWaiting(facts)) return RUNNING
  const { cue, mode, ownShell, foreground, alternateScreen } = facts
  const isAsking = cue.kind === 'question' || cue.kind === 'label'
  if (foreground.role === 'shell') {
    if (ownShell === 'unrecorded' && (cue.kind === 'prompt' || (mode === 'raw' && !isAsking))) return IDLE
    // After `exec zsh` the records are never written again.
    if (ownShell === 'busy' && cue.kind === 'prompt' && mode === 'raw') return IDLE
  }
  const isPrompt = cue.kind === 'prompt'
  // A relay, or a program that prints stars, hides the answer by itself.
  const secret = !isPrompt && (mode === 'hidden' || (mode === 'raw' && asksForSecret(cue.text)))
  const needsAnswer = isAsking || (!isPrompt && !alternateScreen && mode !== 'raw')
  return { state: 'waiting', question: { text: cue.text, secret }, needsAnswer }
}
