import type { Command } from 'commander'
import { KEEPER_COMMAND, runKeeper } from '../../core/on-demand/port-keeper'
import { withService } from '../../core/service/start-watcher'
import { duration } from '../../shared/duration'
import { namePorts, type ServerPlan } from '../../shared/on-demand'
import type { Settings } from '../../shared/settings'
import { sessionCommand } from '../arguments'
import type { Context } from '../context'
import { oneLine, print } from '../print'

function explain({ command, folder, ports }: ServerPlan, { onDemandIdleMinutes }: Settings): string[] {
  const when =
    onDemandIdleMinutes === null
      ? 'you put it to sleep'
      : `it has had no connection for ${duration(onDemandIdleMinutes * 60_000)}`
  return [
    `Its server is stopped when ${when}.`,
    `The next connection to ${namePorts(ports)} runs this again, in ${oneLine(folder)}:`,
    `  ${oneLine(command)}`,
  ]
}

export function addOnDemand(program: Command, context: Context): void {
  program.command(KEEPER_COMMAND, { hidden: true }).action(() => runKeeper(context.installation()))
  sessionCommand(program, 'on-demand', 'let an idle server sleep, and start again on its next connection')
    .option('--off', 'keep it running again, and start it if it is asleep')
    .action(async (reference: string, { off }: { off?: boolean }, command: Command) => {
      const [installation, sessions] = [context.installation(), context.sessions()]
      const id = await sessions.find(reference)
      const onDemand = await withService(installation, (service) =>
        off ? service.call('onDemand.unmark', id).then(() => null) : service.call('onDemand.mark', id),
      )
      const { summary, record } = await sessions.describe(id)
      if (!onDemand)
        return print(command, { ...summary, onDemand }, [`Session ${id} does not start on demand`])
      const settings = installation.settings()
      const notes = [
        ...(record.pinned ? ['It is pinned, so it stays awake until you unpin it'] : []),
        ...(settings.keepWatchingAfterQuit
          ? []
          : ['keepWatchingAfterQuit is off, so it stays awake once you quit the app']),
      ]
      print(
        command,
        { ...summary, onDemand: { ...summary.onDemand, ...onDemand } },
        [`Session ${id} starts on demand.`, ...explain(onDemand, settings)],
        notes,
      )
    })
}
