import type { Command } from 'commander'
import { isLive } from '../../core/model/session'
import { findSession } from '../../core/sessions/find'
import { readLiveWork } from '../../core/sessions/live-work'
import { withSession } from '../../core/sessions/load'
import { putToSleep } from '../../core/sessions/sleep'
import { sessionCommand } from '../arguments'
import type { Context } from '../context'
import { oneLine, printState } from '../print'

export function addSleep(program: Command, context: Context): void {
  sessionCommand(program, 'sleep', "save a session's screen and folder, then end its processes")
    .option('--force', 'even if that ends live work')
    .action(async (reference: string, { force }: { force?: boolean }, command: Command) => {
      const installation = context.installation()
      const id = await findSession(installation, reference)
      await withSession(installation, id, async (session) => {
        if (session.ended) throw new Error(`Session ${id} has finished, so it cannot sleep`)
        if (!isLive(session)) return
        const [work] = force ? [] : await readLiveWork([session])
        if (work)
          throw new Error(`Session ${id} stays awake: ${oneLine(work.description)}. --force overrides that.`)
        await putToSleep(installation, session)
      })
      await printState(command, installation, id)
    })
}
