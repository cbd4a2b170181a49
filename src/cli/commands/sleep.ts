import type { Command } from 'commander'
import type { Installation } from '../../core/installation'
import type { Session } from '../../core/model/session'
import { withService } from '../../core/service/start-watcher'
import type { SessionId } from '../../shared/session'
import { sessionCommand } from '../arguments'
import type { Context } from '../context'
import { describeState, oneLine, print } from '../print'

const staysAwake = (id: SessionId, why: string): Error =>
  new Error(`Session ${id} stays awake: ${oneLine(why)}. --force overrides that.`)

/** Only the service can hold the ports of an on-demand server. */
function sleepThroughService(installation: Installation, id: SessionId, isForced: boolean): Promise<void> {
  return withService(installation, async (service) => {
    const [work] = isForced ? [] : await service.call('sessions.liveWork', [id], { programsOnly: false })
    if (work) throw staysAwake(id, work.description)
    await service.call('sessions.sleep', id)
  })
}

export function addSleep(program: Command, context: Context): void {
  sessionCommand(program, 'sleep', "save a session's screen and folder, then end its processes")
    .option('--force', 'even if that ends live work')
    .action(async (reference: string, { force }: { force?: boolean }, command: Command) => {
      const sessions = context.sessions()
      const id = await sessions.find(reference)
      async function requireNoLiveWork(session: Session): Promise<true> {
        const work = (await sessions.liveWork([session])).get(id)
        if (!work) return true
        throw staysAwake(id, work.description)
      }
      const confirm = force ? undefined : requireNoLiveWork
      if (sessions.record(id)?.onDemand) await sleepThroughService(context.installation(), id, force === true)
      else {
        const entry = await sessions.reclaim(id, { action: 'sleep', reason: 'you ran tundra sleep', confirm })
        if (entry?.failure) throw new Error(entry.failure)
      }
      const { ended, summary } = await sessions.describe(id)
      if (ended) throw new Error(`Session ${id} has finished, so it cannot sleep`)
      print(command, summary, [describeState(summary)])
    })
}
