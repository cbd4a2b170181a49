import type { Command } from 'commander'
import { LONGEST_NOTIFICATION } from '../../core/output/notifications'
import { withService } from '../../core/service/start-watcher'
import { boundedLine } from '../../shared/one-line'
import { reportingCommand } from '../arguments'
import type { Context } from '../context'
import { print } from '../print'

export function addNotify(program: Command, context: Context): void {
  reportingCommand(program, 'notify', 'put the calling terminal on the attention list')
    .argument('<text...>', 'what the list says about it')
    .action(async (words: string[], _options: object, command: Command) => {
      const id = process.env.TUNDRA_SESSION
      if (!id) throw new Error('notify works only inside a Tundra terminal, and TUNDRA_SESSION is not set')
      if (!context.sessions().record(id))
        throw new Error(`No session has the id ${id}, which TUNDRA_SESSION names`)
      const text = boundedLine(words.join(' '), LONGEST_NOTIFICATION)
      if (!text) throw new Error('The text of a notification cannot be empty')
      await withService(context.installation(), (service) => service.call('attention.notify', id, text))
      print(command, { id, text }, [])
    })
}
