import { existsSync, statSync } from 'node:fs'
import type { Command } from 'commander'
import { absolutePath, type Context } from '../context'
import { print } from '../print'
import { startApp } from '../start-app'

function requireFolder(program: Command, argument: string): string {
  const folder = absolutePath(argument)
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return folder
  const commands = program
    .createHelp()
    .visibleCommands(program)
    .map((command) => command.name())
    .join(', ')
  throw new Error(`"${argument}" is neither a folder nor a command. The commands are: ${commands}`)
}

export function addOpen(program: Command, context: Context): void {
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
      await startApp(context, folder)
      print(program, { folder: folder ?? null }, [])
    })
}
