import { dirname } from 'node:path'
import { Command } from 'commander'
import { version } from '../../package.json'
import { type Installation, openInstallation } from '../core/installation'
import { cliCommand } from '../core/hosts/own-command'
import { Sessions } from '../core/sessions/sessions'
import { loadSettings, settingsPath } from '../core/storage/settings-file'
import { Tasks } from '../core/tasks/tasks'
import { messageOf } from '../shared/errors'
import { addAskpass } from './commands/askpass'
import { addAttach } from './commands/attach'
import { addDevices } from './commands/devices'
import { addDoctor } from './commands/doctor'
import { addKill } from './commands/kill'
import { addList } from './commands/list'
import { addMcp } from './commands/mcp'
import { addMem } from './commands/mem'
import { addOnDemand } from './commands/on-demand'
import { addNotify } from './commands/notify'
import { addOpen } from './commands/open'
import { addPausing } from './commands/pause'
import { addPin } from './commands/pin'
import { addRead } from './commands/read'
import { addRun } from './commands/run'
import { addSearch } from './commands/search'
import { addSend } from './commands/send'
import { addServe } from './commands/serve'
import { addSleep } from './commands/sleep'
import { addTask } from './commands/task'
import { addWait } from './commands/wait'
import { addWake } from './commands/wake'
import type { Context } from './context'

const COMMANDS = [
  addRun,
  addList,
  addRead,
  addSend,
  addWait,
  addKill,
  addSleep,
  addWake,
  addPin,
  addPausing,
  addOnDemand,
  addNotify,
  addTask,
  addAttach,
  addMem,
  addSearch,
  addServe,
  addDevices,
  addDoctor,
  addMcp,
  addAskpass,
  // This comes last. It allows extra arguments, and any command that was added after it would too.
  addOpen,
]

function warnOfProblems(installation: Installation): Installation {
  installation.incidents.on('incident', ({ title, detail }) => console.error(`tundra: ${title}. ${detail}`))
  const { dataDir } = installation
  for (const problem of loadSettings(dataDir).problems)
    console.error(`tundra: ${settingsPath(dataDir)}: ${problem}`)
  return installation
}

function createContext(script: string): Context {
  const appDir = dirname(dirname(script))
  let installation: Installation | undefined
  let sessions: Sessions | undefined
  let tasks: Tasks | undefined
  const context: Context = {
    appDir,
    sessions: () => (sessions ??= new Sessions(context.installation())),
    tasks: () => (tasks ??= new Tasks(context.installation(), context.sessions())),
    finish: () => installation?.disconnect(),
    installation: () =>
      (installation ??= warnOfProblems(openInstallation(cliCommand(script), process.env, { appDir }))),
  }
  return context
}

/** `script` is the path of bin/tundra.js. */
export async function main(script: string): Promise<void> {
  // A reader such as `head` may stop early.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error
    process.exit()
  })
  const program = new Command('tundra')
    .description('Terminals on an infinite canvas, kept alive by tmux.')
    .version(version)
    .enablePositionalOptions()
    .helpCommand(true)
    .option('--json', 'print one JSON value')
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, 'tundra:')) })
    .addHelpText('after', "\nA session is given by its id, its name or its command's pid.")
  const context = createContext(script)
  for (const add of COMMANDS) add(program, context)
  try {
    await program.parseAsync(process.argv, { from: 'node' })
  } catch (error) {
    console.error(`tundra: ${messageOf(error)}`)
    process.exitCode = 1
  }
  context.finish()
}
