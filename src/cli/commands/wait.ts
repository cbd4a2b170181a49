import { type Command, Option } from 'commander'
import { DEFAULT_QUIET_MS } from '../../core/sessions/sessions'
import { type GoalArguments, goalOf, GOALS, sessionCommand, wholeNumber } from '../arguments'
import type { Context } from '../context'
import { describeState, print } from '../print'

/** The exit code after a timeout, the same as that of timeout(1). */
const TIMED_OUT = 124

export function addWait(program: Command, context: Context): void {
  sessionCommand(program, 'wait', 'block until a session exits, wants input, goes quiet or prints a pattern')
    .addOption(new Option('--for <event>', 'what to wait for').choices(GOALS).makeOptionMandatory())
    .option('--pattern <regex>', 'matched against each line that `read` has not given yet')
    .option('--since <snapshot>', 'match the lines after this snapshot instead')
    .option('--quiet-ms <ms>', 'how long a silence counts as quiet', wholeNumber(1), DEFAULT_QUIET_MS)
    .option('--timeout <ms>', `give up after this long, with exit code ${TIMED_OUT}`, wholeNumber(0))
    .action(async (reference: string, options: GoalArguments & { timeout?: number }, command: Command) => {
      const sessions = context.sessions()
      const reader = sessions.reader('stored')
      const id = await sessions.find(reference)
      const timeoutMs = options.timeout ?? Infinity
      const { outcome, match, summary } = await reader.waitFor(id, goalOf(id, reader, options), {
        timeoutMs,
      })
      const isReached = outcome === options.for
      const notes = isReached ? [describeState(summary)] : []
      print(command, { ...summary, outcome, match }, match ? [match.text] : [], notes)
      if (isReached) return
      const cause = outcome === 'timeout' ? `Timed out after ${timeoutMs} ms` : 'Stopped'
      console.error(`tundra: ${cause} waiting for ${options.for}. ${describeState(summary)}.`)
      process.exitCode = outcome === 'timeout' ? TIMED_OUT : 1
    })
}
