import type { Command } from 'commander'
import { watcherPid } from '../../core/service/lock'
import { bytesInRam, formatBytes, type MeasuredMemory, type SessionMemory } from '../../shared/memory'
import { type HostId, LOCAL_HOST } from '../../shared/session'
import { reportingCommand } from '../arguments'
import { type Context, logIn } from '../context'
import { print, table } from '../print'

const HEADINGS = ['ID', 'NAME', 'MEMORY', 'RSS', 'PROCESSES', 'LARGEST']
const LONGEST_COMMAND = 50

function rowOf({ id, name, processes, ...use }: SessionMemory): string[] {
  const largest = processes[0]?.command.slice(0, LONGEST_COMMAND) ?? ''
  return [
    id,
    name,
    formatBytes(bytesInRam(use)),
    formatBytes(use.rssBytes),
    String(processes.length),
    largest,
  ]
}

function linesOf({ host, sessions, orphans }: MeasuredMemory): string[] {
  const rows = [...sessions, ...orphans.map((orphan) => ({ ...orphan, name: '(no record)' }))].map(rowOf)
  return [
    `${formatBytes(host.availableBytes)} of ${formatBytes(host.totalBytes)} available, pressure ${host.pressure}`,
    ...(rows.length > 0 ? ['', ...table([HEADINGS, ...rows])] : []),
  ]
}

export function addMem(program: Command, context: Context): void {
  reportingCommand(program, 'mem', "show each session's memory, largest first")
    .option('--host <host>', 'measure that host instead of this machine', LOCAL_HOST)
    .action(async (options: { host: HostId }, command: Command) => {
      await logIn(context, options.host)
      // `tundra serve` may run in one of the terminals.
      const servicePid = await watcherPid(context.installation())
      const report = await context.sessions().measureMemory(options.host, servicePid)
      if (!report.ok) throw new Error(`Could not measure: ${report.reason}`)
      const { host, sessions, orphans } = report
      print(command, { host, sessions, orphans }, linesOf(report))
    })
}
