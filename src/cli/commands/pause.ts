import type { Command } from 'commander'
import { withService } from '../../core/service/start-watcher'
import { parseLimit } from '../../shared/session'
import { sessionCommand } from '../arguments'
import type { Context } from '../context'
import { print, printState } from '../print'

export function addPausing(program: Command, context: Context): void {
  const descriptions = {
    pause: "stop a session's processes where they are, until it is resumed",
    resume: 'let a paused session go on',
  }
  for (const name of ['pause', 'resume'] as const) {
    sessionCommand(program, name, descriptions[name]).action(
      async (reference: string, _options: object, command: Command) => {
        const sessions = context.sessions()
        const id = await sessions.find(reference)
        await sessions[name](id)
        await printState(command, sessions, id)
      },
    )
  }

  sessionCommand(program, 'limit', 'pause a session when its memory passes a limit')
    .argument('<mib>', 'the limit in MiB, or "off"')
    .action(async (reference: string, text: string, _options: object, command: Command) => {
      const limit = parseLimit(text) ?? undefined
      const sessions = context.sessions()
      const id = await sessions.find(reference)
      await sessions.update(id, { memoryLimitMiB: limit })
      // Only a running service measures sessions.
      if (limit !== undefined) await withService(context.installation(), () => {})
      const line = limit === undefined ? 'has no memory limit' : `is paused when it passes ${limit} MiB`
      print(command, (await sessions.describe(id)).summary, [`Session ${id} ${line}`])
    })
}
