import type { Command } from 'commander'
import { sessionCommand } from '../arguments'
import type { Context } from '../context'
import { print } from '../print'

export function addPin(program: Command, context: Context): void {
  sessionCommand(program, 'pin', 'keep a session from being put to sleep')
    .option('--off', 'remove the pin')
    .action(async (reference: string, { off }: { off?: boolean }, command: Command) => {
      const sessions = context.sessions()
      const id = await sessions.find(reference)
      const pinned = !off
      await sessions.update(id, { pinned })
      const { summary } = await sessions.describe(id)
      print(command, { ...summary, pinned }, [`Session ${id} is ${pinned ? '' : 'not '}pinned`])
    })
}
