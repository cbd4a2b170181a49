import type { Session } from '../sessions/session'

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

export const parsePid = (text = ''): number | null => (/^[1-9]\d{0,9}$/.test(text) ? Number(text) : null)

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

/** Only one that the session's latest shell left. All must be on one host. */
export async function readRunRecords(sessions: Session[]): Promise<(RunRecord | null)[]> {
  const texts = await sessions[0]?.server.host.readFiles(sessions.map((session) => agentFile(session, 'run')))
  return sessions.map(({ record }, at) => {
    const run = parseRunRecord(texts?.[at] ?? null)
    return run?.shellPid === record.pids.at(-1) ? run : null
  })
}
