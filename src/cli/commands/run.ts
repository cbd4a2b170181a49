import { type Command, InvalidArgumentError } from 'commander'
import type { Environment } from '../../core/hosts/host'
import { type HostId, LOCAL_HOST, sessionName } from '../../shared/session'
import { reportingCommand, wholeNumber } from '../arguments'
import { type Context, logIn, startFolder, tidyAfterStart } from '../context'
import { describeGaps, describeState, print, wantsJson } from '../print'

const DEFAULT_WAIT_MS = 5000

interface Options {
  name?: string
  cwd?: string
  env?: Environment
  host: HostId
  wait: number
}

function parseName(text: string): string {
  const { data, error } = sessionName.safeParse(text)
  if (error) throw new InvalidArgumentError(`${error.issues[0]?.message.replace(/^a/, 'A')}.`)
  return data
}

function addVariable(text: string, env: Environment = {}): Environment {
  const equals = text.indexOf('=')
  if (equals < 1) throw new InvalidArgumentError('It must be NAME=VALUE.')
  return { ...env, [text.slice(0, equals)]: text.slice(equals + 1) }
}

export function addRun(program: Command, context: Context): void {
  reportingCommand(program, 'run', 'start a command or a shell, and show its first output')
    .argument('[command...]', 'the program and its arguments; your shell if absent')
    .option('--name <name>', 'a name to refer to it by', parseName)
    .option('--cwd <folder>', 'where it starts (default: the current folder, or home on another host)')
    .option('--host <host>', 'run it over SSH: a name from your SSH config, or user@host:port', LOCAL_HOST)
    .option('--env <name=value>', 'set a variable; can be repeated', addVariable)
    .option('--wait <ms>', 'return after this long if it is still busy', wholeNumber(0), DEFAULT_WAIT_MS)
    .passThroughOptions()
    .addHelpText('after', '\nExample:\n  tundra run --name web -- npm run dev')
    .action(async (argv: string[], { name, cwd, env, host, wait }: Options, command: Command) => {
      const sessions = context.sessions()
      await logIn(context, host)
      const request = {
        name,
        env,
        host,
        cwd: startFolder(host, cwd),
        command: argv.length > 0 ? argv : undefined,
      }
      const report = await sessions.reader('stored').startAndWait(request, { timeoutMs: wait })
      print(command, report, report.lines, [...describeGaps(report, '--since '), describeState(report)])
      if (!wantsJson(command)) process.exitCode = report.exitCode ?? 0
      await tidyAfterStart(sessions, host)
    })
}
