import type { AgentSummary } from '../../shared/session'
import { parsePid } from './run-record'

/** What the lines of a session's `agent-events-v1` add up to. */
export interface EventState {
  /** Of the CLI's latest run. */
  pid: number | null
  launches: number
  /** The latest run has shown that its hooks work. */
  isHooked: boolean
  status: AgentSummary['status']
  /** The latest one that a prompt or a resume has made resumable; `null` after a fresh start such as `/clear`. */
  conversation: string | null
  /** Some event has named a conversation, which then outranks the arguments. */
  hasNamedConversation: boolean
  childTasks: string[]
  hasBackgroundTask: boolean
  hasSchedule: boolean
}

export const NO_EVENTS: EventState = {
  pid: null,
  launches: 0,
  isHooked: false,
  status: 'unknown',
  conversation: null,
  hasNamedConversation: false,
  childTasks: [],
  hasBackgroundTask: false,
  hasSchedule: false,
}

type Fields = Partial<Record<string, string>>

/** Only values that hook.sh would keep, and the first of each name: later ones belong to a tool's input. A list is given by its first character. */
function fieldsOf(line: string): Fields {
  const pairs = [...line.matchAll(/"(\w+)": ?(?:"([\w.:-]{1,100})"|\[(.))/g)]
  return Object.fromEntries(pairs.map(([, name, text, list]) => [name, text ?? list]).reverse())
}

const hasItems = (list: string | undefined): boolean => list !== undefined && list !== ']'

function apply(before: EventState, fields: Fields): EventState {
  if (!fields.hook_event_name) return before
  const state = { ...before, isHooked: true }
  const { hook_event_name: name, session_id: id, agent_id: child, tool_name: tool = '' } = fields
  const named = id && !child && !id.startsWith('-') ? { conversation: id, hasNamedConversation: true } : {}
  const otherChildren = state.childTasks.filter((task) => task !== child)
  switch (name) {
    case 'Launch':
      // A schedule comes back with its conversation. Nothing else outlives the process.
      return {
        ...state,
        pid: parsePid(fields.pid),
        launches: state.launches + 1,
        isHooked: false,
        status: 'unknown',
        childTasks: [],
        hasBackgroundTask: false,
      }
    case 'SessionStart':
      if (child || fields.source === 'compact') return state
      return { ...state, ...named, status: 'done', ...(fields.source !== 'resume' && { conversation: null }) }
    case 'UserPromptSubmit':
      return { ...state, ...named, status: 'working' }
    case 'PostToolUse':
      return {
        ...state,
        ...named,
        // A child that works on after its parent's turn does not reopen that turn.
        status: child && state.status === 'done' ? 'done' : 'working',
        // A turn that is interrupted sends no list of schedules.
        hasSchedule: state.hasSchedule || /^(CronCreate|ScheduleWakeup)$/.test(tool),
      }
    case 'PermissionRequest':
      return { ...state, ...named, status: 'needs-you' }
    case 'SubagentStart':
      return child ? { ...state, childTasks: [...otherChildren, child] } : state
    case 'SubagentStop':
      return { ...state, childTasks: otherChildren }
    case 'Stop':
      if (child) return state
      return {
        ...state,
        ...named,
        status: 'done',
        childTasks: fields.background_tasks === undefined ? state.childTasks : [],
        hasBackgroundTask: hasItems(fields.background_tasks),
        hasSchedule: hasItems(fields.session_crons),
      }
    case 'Interrupt':
    case 'StopFailure':
      return child ? { ...state, childTasks: otherChildren } : { ...state, status: 'done' }
    default:
      return state
  }
}

export function foldEvents(text: string, from = NO_EVENTS): EventState {
  return text.split('\n').map(fieldsOf).reduce(apply, from)
}
