import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, statSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join, resolve } from 'node:path'
import type { Command } from 'commander'
import type { Context } from '../context'
import { print } from '../print'

function requireFolder(program: Command, argument: string): string {
  const folder = resolve(argument)
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return folder
  const commands = program.commands.map((command) => command.name()).join(', ')
  throw new Error(`"${argument}" is neither a folder nor a command. The commands are: ${commands}`)
}

function findElectron(appDir: string): string {
  if (process.versions.electron) return process.execPath
  if (!existsSync(join(appDir, 'out/main')))
    throw new Error(`The app is not built. Run npm start in ${appDir}`)
  // Outside Electron, its package exports the path of the binary.
  return createRequire(join(appDir, 'package.json'))('electron') as string
}

async function startApp(appDir: string, folder: string | undefined): Promise<void> {
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) {
    throw new Error('There is no display to open the app on: neither DISPLAY nor WAYLAND_DISPLAY is set')
  }
  // Chromium refuses to start its sandbox as root.
  const sandbox = process.getuid?.() === 0 ? ['--no-sandbox'] : []
  const args = [appDir, ...sandbox, ...(folder ? [`--open=${folder}`] : [])]
  // With TUNDRA_SESSION the app would count as a child of this terminal, and be ended with it.
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: undefined, TUNDRA_SESSION: undefined }
  const app = spawn(findElectron(appDir), args, { env, detached: true, stdio: 'ignore' })
  await once(app, 'spawn')
  app.unref()
}

export function addOpen(program: Command, { appDir }: Context): void {
  program
    .usage('[folder] | <command> [options]')
    .argument('[folder]', 'open the app, with a terminal in this folder if one is given')
    .allowExcessArguments()
    .allowUnknownOption()
    .action(async (argument: string | undefined) => {
      if (argument?.startsWith('-') && !existsSync(argument)) throw new Error(`unknown option '${argument}'`)
      // The first word is checked before the rest, so that a mistyped command is named as the mistake.
      const folder = argument === undefined ? undefined : requireFolder(program, argument)
      if (program.args.length > 1)
        throw new Error(`Nothing can follow the folder, but "${program.args[1]}" does`)
      await startApp(appDir, folder)
      print(program, { folder: folder ?? null }, [])
    })
}
