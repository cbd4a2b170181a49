import type { Command } from 'commander'
import { problemsOf } from '../../core/model/session'
import { LOCAL_HOST, type SessionSummary } from '../../shared/session'
import { reportingCommand } from '../arguments'
import type { Context } from '../context'
import { formatDuration, print, table } from '../print'

const HEADINGS = ['ID', 'NAME', 'STATE', 'PID', 'TIME', 'COMMAND']
const HOST_COLUMN = 2
const LONGEST_COMMAND = 60

function rowOf(summary: SessionSummary): string[] {
  const { id, name, state, exitCode, pid, runtimeMs, command, agent, paused } = summary
  const isAgentAwake = agent && state !== 'hibernated' && state !== 'asleep'
  const note = isAgentAwake ? `${agent.kind}: ${agent.status}` : (exitCode ?? agent?.kind)
  return [
    id,
    name,
    paused ? 'paused' : note === undefined ? state : `${state} (${note})`,
    String(pid ?? '-'),
    formatDuration(runtimeMs),
    command.length > LONGEST_COMMAND ? `${command.slice(0, LONGEST_COMMAND - 1)}…` : command,
  ]
}

function tableOf(summaries: SessionSummary[]): string[] {
  if (summaries.every(({ host }) => host === LOCAL_HOST)) return table([HEADINGS, ...summaries.map(rowOf)])
  const rows = summaries.map((summary) => rowOf(summary).toSpliced(HOST_COLUMN, 0, summary.host))
  return table([HEADINGS.toSpliced(HOST_COLUMN, 0, 'HOST'), ...rows])
}

export function addList(program: Command, context: Context): void {
  reportingCommand(program, 'ls', 'list sessions, oldest first')
    .option('-a, --all', 'add finished ones')
    .action(async ({ all }: { all?: boolean }, command: Command) => {
      const described = await context.sessions().list(({ ended }) => all || !ended)
      const summaries = described.map(({ summary }) => summary)
      if (summaries.length === 0) print(command, [], [], ['No sessions'])
      else print(command, summaries, tableOf(summaries), problemsOf(described))
    })
}
