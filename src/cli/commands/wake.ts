import type { Command } from 'commander'
import { findSession } from '../../core/sessions/find'
import { makeLive } from '../../core/sessions/input'
import { withSession } from '../../core/sessions/load'
import { sessionCommand } from '../arguments'
import type { Context } from '../context'
import { printState } from '../print'

export function addWake(program: Command, context: Context): void {
  sessionCommand(
    program,
    'wake',
    "start a shell in a sleeping session's folder, under its scrollback",
  ).action(async (reference: string, _options: unknown, command: Command) => {
    const installation = context.installation()
    const id = await findSession(installation, reference)
    await withSession(installation, id, (session) => makeLive(installation, session))
    await printState(command, installation, id)
  })
}
