import type { Timers } from '../../core/scheduling/timers'
import type { Sessions } from '../../core/sessions/sessions'
import { entryOf } from '../../shared/layout'
import type { Notice } from '../../shared/notice'
import { type HostId, LOCAL_HOST } from '../../shared/session'
import type { Clients } from '../clients/clients'
import type { AppState } from '../layout/app-state'

const LONGEST_WORK = 80

interface Parts {
  sessions: Sessions
  clients: Clients
  state: AppState
  timers: Timers
}

type StoppedList = Required<Pick<Notice, 'detail'>> & { offer: Notice['offer'] & { kind: 'start-all' } }

function shortened(work: string): string {
  const characters = Array.from(work.replace(/\s+/g, ' '))
  return characters.slice(0, LONGEST_WORK).join('') + (characters.length > LONGEST_WORK ? '…' : '')
}

/** Lists what a reboot stopped in one notice for each host, once, and offers to start it all. */
export class StoppedWork {
  private readonly checked = new Set<HostId>()

  constructor(private readonly parts: Parts) {
    const { sessions, clients, timers } = parts
    sessions.monitor.on('refreshed', (host) => {
      // The list is given only once, so it waits until somebody is there to read it.
      if (this.checked.has(host) || clients.withScreen().length === 0) return
      const isAway = sessions.monitor.all().some(({ record, outage }) => record.host === host && outage)
      if (isAway && host !== LOCAL_HOST) return
      this.checked.add(host)
      timers.run(() => this.report(host))
    })
  }

  /** The lines and the offer for a notice; `null` if nothing has stopped on this host since the last list. */
  async list(host: HostId): Promise<StoppedList | null> {
    const { sessions, state } = this.parts
    const stopped = await sessions.interrupted(
      sessions.monitor.all().filter(({ record }) => record.host === host),
    )
    const stamps = stopped.map(({ session }) => `${session.id} ${session.record.launchedAt}`)
    const listed = entryOf(state.value.listedStops, host) ?? []
    const fresh = stopped.filter((_, at) => !listed.includes(stamps[at]!))
    if (fresh.length === 0) return null
    state.update({ listedStops: { ...state.value.listedStops, [host]: stamps } })
    return {
      detail: fresh.map(({ session, work }) => `${session.summary.name}: ${shortened(work)}`).join('\n'),
      offer: { kind: 'start-all', sessions: fresh.map(({ session }) => session.id) },
    }
  }

  private async report(host: HostId): Promise<void> {
    const list = await this.list(host)
    if (!list) return
    const { length } = list.offer.sessions
    const where = host === LOCAL_HOST ? '' : ` on ${host}`
    this.parts.clients.notify({
      key: `server ${host}`,
      tone: 'warning',
      title: `A restart stopped ${length} ${length === 1 ? 'program' : 'programs'}${where}`,
      ...list,
    })
  }
}
