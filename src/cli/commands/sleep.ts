import type { Command } from 'commander'
import type { Session } from '../../core/model/session'
import { sessionCommand } from '../arguments'
import type { Context } from '../context'
import { describeState, oneLine, print } from '../print'

export function addSleep(program: Command, context: Context): void {
  sessionCommand(program, 'sleep', "save a session's screen and folder, then end its processes")
    .option('--force', 'even if that ends live work')
    .action(async (reference: string, { force }: { force?: boolean }, command: Command) => {
      const sessions = context.sessions()
      const id = await sessions.find(reference)
      async function requireNoLiveWork(session: Session): Promise<true> {
        const work = (await sessions.liveWork([session])).get(id)
        if (!work) return true
        throw new Error(`Session ${id} stays awake: ${oneLine(work.description)}. --force overrides that.`)
      }
      const confirm = force ? undefined : requireNoLiveWork
      const entry = await sessions.reclaim(id, { action: 'sleep', reason: 'you ran tundra sleep', confirm })
      if (entry?.failure) throw new Error(entry.failure)
      const { ended, summary } = await sessions.describe(id)
      if (ended) throw new Error(`Session ${id} has finished, so it cannot sleep`)
      print(command, summary, [describeState(summary)])
    })
}
