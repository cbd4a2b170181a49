import { lastCommandOutput, pastCommands } from '../../core/output/past-commands'
import { readLines } from '../../core/output/read'
import { searchLogs } from '../../core/output/search'
import type { Sessions } from '../../core/sessions/sessions'
import type { Handlers } from '../../shared/bridge'
import { MAX_SEARCH_HITS } from '../../shared/bridge/output'
import { LOCAL_HOST } from '../../shared/session'
import type { Client } from '../clients/client'

export function outputHandlers(sessions: Sessions, client: Client): Handlers['output'] {
  const { monitor } = sessions
  return {
    readLines: (id, firstLine, length) => readLines(monitor.require(id), firstLine, length),
    pastCommands: (id) => pastCommands(monitor.require(id)),
    lastCommands: () => sessions.lastCommands(monitor.all()),
    lastCommandOutput: (id) => lastCommandOutput(monitor.require(id)),
    async search({ searchId, session, ...query }) {
      const signal = client.nextSearch()
      const readable = monitor.all().filter(({ outage, record }) => !outage || record.host === LOCAL_HOST)
      const searched = session ? [monitor.require(session)] : readable
      try {
        for await (const hits of searchLogs(searched, query, { limit: MAX_SEARCH_HITS, signal }))
          client.events.output.onHits({ searchId, hits })
      } catch (error) {
        if (!signal.aborted) throw error
      }
    },
    cancelSearch: () => client.nextSearch(),
  }
}
