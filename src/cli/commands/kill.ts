import type { Command } from 'commander'
import type { SessionRecord } from '../../core/model/session'
import { GRACE_MS } from '../../core/processes/terminate'
import { withoutWatcher } from '../../core/service/lock'
import { endAllSessions, endSession } from '../../core/sessions/end'
import { findSession } from '../../core/sessions/find'
import { describeUnaccounted } from '../../core/sessions/memory'
import { readRecords } from '../../core/sessions/record'
import { reportingCommand, wholeNumber } from '../arguments'
import type { Context } from '../context'
import { print, printState } from '../print'

/** On stderr also with `--json`, so that the answer is never a plain success. */
async function warnOfUnaccounted(context: Context, oldestFirst: SessionRecord[]): Promise<void> {
  for (const host of new Set(oldestFirst.map((record) => record.host))) {
    const oldest = oldestFirst.find((record) => record.host === host)!
    const warning = await describeUnaccounted(context.installation(), oldest)
    if (warning) console.error(`[${warning}]`)
  }
}

async function killOne(
  context: Context,
  command: Command,
  reference: string,
  graceMs: number,
): Promise<void> {
  const installation = context.installation()
  const id = await findSession(installation, reference)
  const record = await endSession(installation, id, graceMs)
  await printState(command, installation, id)
  await warnOfUnaccounted(context, [record])
}

async function killAll(context: Context, command: Command, graceMs: number): Promise<void> {
  // The terminal that this runs in may be among them, and the server is stopped after it.
  process.on('SIGHUP', () => {})
  const ended = await withoutWatcher(context.installation(), () =>
    endAllSessions(context.installation(), { graceMs, inside: process.env.TUNDRA_SESSION }),
  )
  print(command, { ended }, [`Ended ${ended.length} session${ended.length === 1 ? '' : 's'}`])
  const records = await readRecords(context.installation())
  await warnOfUnaccounted(
    context,
    records.filter(({ id }) => ended.includes(id)),
  )
}

export function addKill(program: Command, context: Context): void {
  reportingCommand(program, 'kill', 'end a session and every process that it started; its output stays')
    .argument('[session]', 'an id, a name or a pid')
    .option('--all', "end every session, pinned ones too, and Tundra's own tmux server")
    .option('--grace <ms>', 'the time between SIGINT and SIGKILL', wholeNumber(0), GRACE_MS)
    .action((reference: string | undefined, options: { all?: true; grace: number }, command: Command) => {
      if (options.all && reference === undefined) return killAll(context, command, options.grace)
      if (!options.all && reference !== undefined) return killOne(context, command, reference, options.grace)
      throw new Error('kill takes either a session or --all')
    })
}
