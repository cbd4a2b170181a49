import type { Command } from 'commander'
import { readLiveWork } from '../../core/activity/live-work'
import type { Installation } from '../../core/installation'
import { findSession } from '../../core/sessions/find'
import { makeLive } from '../../core/sessions/input'
import { updateRecord } from '../../core/sessions/record'
import { isLive, loadSession, withSession } from '../../core/sessions/session'
import { putToSleep } from '../../core/sessions/sleep'
import { summarize } from '../../core/sessions/summary'
import type { SessionId } from '../../shared/session'
import { sessionCommand } from '../arguments'
import type { Context } from '../context'
import { oneLine, print } from '../print'
import { describeState } from '../wording'

interface Options {
  force?: boolean
  off?: boolean
}

type Change = (installation: Installation, id: SessionId, options: Options) => Promise<unknown>

const sleep: Change = (installation, id, { force }) =>
  withSession(installation, id, async (session) => {
    if (session.ended) throw new Error(`Session ${id} has finished, so it cannot sleep`)
    if (!isLive(session)) return
    const [work] = force ? [] : await readLiveWork([session])
    if (work)
      throw new Error(`Session ${id} stays awake: ${oneLine(work.description)}. --force overrides that.`)
    await putToSleep(installation, session)
  })

const wake: Change = (installation, id) =>
  withSession(installation, id, (session) => makeLive(installation, session))

const pin: Change = (installation, id, { off }) => updateRecord(installation, id, { pinned: !off })

export function addLifecycle(program: Command, context: Context): void {
  function add(name: string, description: string, change: Change): Command {
    return sessionCommand(program, name, description).action(
      async (reference: string, options: Options, command: Command) => {
        const installation = context.installation()
        const id = await findSession(installation, reference)
        await change(installation, id, options)
        const session = await loadSession(installation, id)
        const [summary, { pinned }] = [await summarize(session), session.record]
        if (change === pin)
          print(command, { ...summary, pinned }, [`Session ${id} is ${pinned ? '' : 'not '}pinned`])
        else print(command, summary, [describeState(summary)])
      },
    )
  }
  add('sleep', "save a session's screen and folder, then end its processes", sleep).option(
    '--force',
    'even if that ends live work',
  )
  add('wake', "start a shell in a sleeping session's folder, under its scrollback", wake)
  add('pin', 'keep a session from being put to sleep', pin).option('--off', 'remove the pin')
}
