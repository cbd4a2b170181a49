import type { Command } from 'commander'
import { listSessions } from '../../core/sessions/session'
import { describeSessions } from '../../core/sessions/summary'
import { LOCAL_HOST, type SessionSummary } from '../../shared/session'
import { reportingCommand } from '../arguments'
import type { Context } from '../context'
import { print, table } from '../print'
import { formatDuration } from '../wording'

const HEADINGS = ['ID', 'NAME', 'STATE', 'PID', 'TIME', 'COMMAND']
const LONGEST_COMMAND = 60

function rowOf({ id, name, state, exitCode, pid, runtimeMs, command }: SessionSummary): string[] {
  return [
    id,
    name,
    exitCode === null ? state : `${state} (${exitCode})`,
    String(pid ?? '-'),
    formatDuration(runtimeMs),
    command.length > LONGEST_COMMAND ? `${command.slice(0, LONGEST_COMMAND - 1)}…` : command,
  ]
}

export function addList(program: Command, context: Context): void {
  reportingCommand(program, 'ls', 'list sessions, oldest first')
    .option('-a, --all', 'add finished ones')
    .action(async ({ all }: { all?: boolean }, command: Command) => {
      const { sessions } = await listSessions(context.installation(), LOCAL_HOST)
      const described = await describeSessions(sessions.filter(({ ended }) => all || !ended))
      const summaries = described.map(({ summary }) => summary)
      if (summaries.length === 0) print(command, [], [], ['No sessions'])
      else print(command, summaries, table([HEADINGS, ...summaries.map(rowOf)]))
    })
}
