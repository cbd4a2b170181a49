import { writeFile } from 'node:fs/promises'
import { dialog } from 'electron'
import { plainLog, readLines } from '../../core/output/read'
import { searchLogs } from '../../core/output/search'
import type { Handlers } from '../../shared/bridge'
import { MAX_SEARCH_HITS } from '../../shared/bridge/output'
import type { Services } from '../services'
import { lastCommandOutput, lastCommands, pastCommands } from '../sessions/past-commands'

export function outputHandlers({ monitor, window, events }: Services): Handlers['output'] {
  let running = new AbortController()
  return {
    readLines: (id, firstLine, length) => readLines(monitor.require(id), firstLine, length),
    pastCommands: (id) => pastCommands(monitor.require(id)),
    lastCommands: () => lastCommands(monitor.all()),
    lastCommandOutput: (id) => lastCommandOutput(monitor.require(id)),
    async save(id) {
      const session = monitor.require(id)
      const defaultPath = `${session.summary.name.replace(/[^\p{L}\p{N}]+/gu, '-')}.txt`
      const { filePath } = await dialog.showSaveDialog(window, { defaultPath })
      if (filePath) await writeFile(filePath, plainLog(session))
      return Boolean(filePath)
    },
    async search({ searchId, session, ...query }) {
      running.abort()
      const { signal } = (running = new AbortController())
      const sessions = session ? [monitor.require(session)] : monitor.all().filter(({ outage }) => !outage)
      try {
        for await (const hits of searchLogs(sessions, query, { limit: MAX_SEARCH_HITS, signal })) {
          events.output.onHits({ searchId, hits })
        }
      } catch (error) {
        if (!signal.aborted) throw error
      }
    },
    cancelSearch: () => running.abort(),
  }
}
