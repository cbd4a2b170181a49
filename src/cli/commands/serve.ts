import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { type Command, Option } from 'commander'
import type { WatcherOptions } from '../../core/service/start-watcher'
import { messageOf } from '../../shared/errors'
import { reportingCommand, wholeNumber } from '../arguments'
import type { Context } from '../context'
import { print, wantsJson } from '../print'

interface Options {
  watcher?: true
  after?: number
  port?: number
}

async function serve(context: Context, command: Command, { watcher, after, port }: Options): Promise<void> {
  const { appDir } = context
  const { cli, dataDir } = context.installation()
  // A bundle of its own, which no other command has to load.
  const bundle = pathToFileURL(join(appDir, 'out/cli/watcher/index.js'))
  const { runWatcher } = (await import(/* @vite-ignore */ bundle.href)) as {
    runWatcher: (options: WatcherOptions) => Promise<void>
  }
  const words = {
    serving: `Watching the sessions in ${dataDir}. Ctrl-C stops this, and ends none of them.`,
    waiting: 'The app is watching the sessions. This takes over when it quits.',
  }
  let hasReported = false
  await runWatcher({
    cli,
    appDir,
    role: watcher ? 'watcher' : 'serve',
    after,
    port,
    report(state, url) {
      const lines = [
        words[state],
        ...(url ? [`Browsers connect at ${url}. Let one in with: tundra pair`] : []),
      ]
      // With --json, standard output holds one value.
      if (hasReported && wantsJson(command)) console.error(`[${words[state]}]`)
      else print(command, { state, pid: process.pid, dataDir, url }, lines)
      hasReported = true
    },
  })
}

export function addServe(program: Command, context: Context): void {
  reportingCommand(program, 'serve', 'look after the sessions with no window, in the foreground')
    .option(
      '--port <port>',
      'also serve phones and browsers, on 127.0.0.1; 0 picks a free port',
      wholeNumber(0, 65_535),
    )
    .addOption(new Option('--watcher', 'leave when there is nothing to look after').hideHelp())
    .addOption(new Option('--after <pid>', 'wait for this quitting app').argParser(wholeNumber(1)).hideHelp())
    .action(async (options: Options, command: Command) => {
      await serve(context, command, options).catch((error: unknown) => {
        console.error(`tundra: ${messageOf(error)}`)
        process.exitCode = 1
      })
      // Work that hangs must not keep the process, and with it the lock.
      process.exit()
    })
}
