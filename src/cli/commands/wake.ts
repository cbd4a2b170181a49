import type { Command } from 'commander'
import { sessionCommand } from '../arguments'
import type { Context } from '../context'
import { printState } from '../print'

export function addWake(program: Command, context: Context): void {
  sessionCommand(
    program,
    'wake',
    "start a shell in a sleeping session's folder, under its scrollback",
  ).action(async (reference: string, _options: unknown, command: Command) => {
    const sessions = context.sessions()
    const id = await sessions.find(reference)
    await sessions.wake(id)
    await printState(command, sessions, id)
  })
}
