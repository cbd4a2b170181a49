import type { Command } from 'commander'
import { summarize } from '../../core/sessions/describe'
import { findSession } from '../../core/sessions/find'
import { loadSession } from '../../core/sessions/load'
import { updateRecord } from '../../core/sessions/record'
import { sessionCommand } from '../arguments'
import type { Context } from '../context'
import { print } from '../print'

export function addPin(program: Command, context: Context): void {
  sessionCommand(program, 'pin', 'keep a session from being put to sleep')
    .option('--off', 'remove the pin')
    .action(async (reference: string, { off }: { off?: boolean }, command: Command) => {
      const installation = context.installation()
      const id = await findSession(installation, reference)
      const { pinned } = await updateRecord(installation, id, { pinned: !off })
      const summary = await summarize(await loadSession(installation, id))
      print(command, { ...summary, pinned }, [`Session ${id} is ${pinned ? '' : 'not '}pinned`])
    })
}
