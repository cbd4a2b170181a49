import type { Command } from 'commander'
import { GRACE_MS } from '../../core/processes/terminate'
import { withoutWatcher } from '../../core/service/lock'
import { reportingCommand, wholeNumber } from '../arguments'
import type { Context } from '../context'
import { print, printState } from '../print'

/** A warning goes to stderr with `--json` too, so that the answer never looks like a plain success. */
const warn = (warning: string): void => console.error(`[${warning}]`)

async function killOne(
  context: Context,
  command: Command,
  reference: string,
  graceMs: number,
): Promise<void> {
  const sessions = context.sessions()
  const id = await sessions.find(reference)
  const warning = await sessions.end(id, graceMs)
  await printState(command, sessions, id)
  if (warning) warn(warning)
}

async function killAll(context: Context, command: Command, graceMs: number): Promise<void> {
  // The terminal that this runs in may be among them, and the server is stopped after it.
  process.on('SIGHUP', () => {})
  const { ended, warnings } = await withoutWatcher(context.installation(), () =>
    context.sessions().endAll({ graceMs, inside: process.env.TUNDRA_SESSION }),
  )
  print(command, { ended }, [`Ended ${ended.length} session${ended.length === 1 ? '' : 's'}`])
  warnings.forEach(warn)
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
