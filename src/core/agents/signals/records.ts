import type { AgentSummary } from '../../../shared/session'
import { mapByHost, type Session } from '../../model/session'

/**
 * The files that launch.sh shares with Tundra, in the session's folder.
 *
 * - `agent-run`: a version, the fields of `RunRecord` in order, then the arguments, each ending in NUL.
 * - `agent-events-v1`: a line for each event, from hook.sh.
 * - `agent-picture`: the screen to show once the CLI has quit. That it exists makes the exit a hibernation.
 * - `agent-resume`: shell variables that say how to resume. An exit while it exists, before any turn, is a failed resume.
 */
export function agentFile(
  { dir }: Pick<Session, 'dir'>,
  name: 'run' | 'events-v1' | 'picture' | 'resume',
): string {
  return `${dir}/agent-${name}`
}

const PHASES = ['running', 'hibernated', 'failed'] as const

export interface RunRecord {
  shellPid: number
  launcherPid: number
  phase: (typeof PHASES)[number]
  program: string
  cwd: string
  /** It was given variables that a new shell would not have. */
  environmentChanged: boolean
  /** The conversation's id, where Tundra chose it. */
  chosenId: string
  /** A custom agent's resume command. */
  template: string
  /** The CLI's own folder. */
  configDir: string
  args: string[]
}

const parsePid = (text = ''): number | null => (/^[1-9]\d{0,9}$/.test(text) ? Number(text) : null)

export function parseRunRecord(text: string | null): RunRecord | null {
  const [version, shell, launcher, name, program = '', cwd = '', changed, ...rest] = (text ?? '').split('\0')
  const [chosenId = '', template = '', configDir = '', ...args] = rest
  const phase = PHASES.find((known) => known === name)
  const [shellPid, launcherPid] = [parsePid(shell), parsePid(launcher)]
  if (version !== '1' || !phase || !shellPid || !launcherPid || args.pop() !== '') return null
  return {
    shellPid,
    launcherPid,
    phase,
    program,
    cwd,
    environmentChanged: changed !== '0',
    chosenId,
    template,
    configDir,
    args,
  }
}

/** Each session's run record, if its latest shell left one. */
export function readRunRecords(sessions: Session[]): Promise<(RunRecord | null)[]> {
  return mapByHost(sessions, async ({ host }, own) => {
    const texts = await host.readFiles(own.map((session) => agentFile(session, 'run')))
    return own.map(({ record }, at) => {
      const run = parseRunRecord(texts[at] ?? null)
      return run?.shellPid === record.pids.at(-1) ? run : null
    })
  })
}

/** What the lines of a session's `agent-events-v1` add up to. */
export interface EventState {
  /** The pid of the CLI's latest run. */
  pid: number | null
  launches: number
  /** The latest run has shown that its hooks work. */
  isHooked: boolean
  status: AgentSummary['status']
  /** The latest conversation that a prompt or a resume has made resumable; `null` after a fresh start such as `/clear`. */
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
