import type { Command } from 'commander'
import { searchLogs } from '../../core/output/search'
import type { SearchHit } from '../../shared/output'
import { reportingCommand, wholeNumber } from '../arguments'
import type { Context } from '../context'
import { oneLine, print, printLines, wantsJson } from '../print'

const DEFAULT_LIMIT = 1000

interface Options {
  regex?: boolean
  matchCase?: boolean
  limit: number
}

export function addSearch(program: Command, context: Context): void {
  reportingCommand(program, 'search', 'find text in the output of every session, without waking any')
    .argument('<text>', 'what to look for')
    .option('--regex', 'the text is a regular expression')
    .option('--match-case', 'tell upper case from lower')
    .option('--limit <hits>', 'stop after this many', wholeNumber(1), DEFAULT_LIMIT)
    .action(async (text: string, { regex = false, matchCase = false, limit }: Options, command: Command) => {
      const { sessions, problems } = await context.sessions().locateLogs()
      for (const problem of problems) console.error(`tundra: a host was not searched: ${problem}`)
      const labels = new Map(
        sessions.map(({ id, record }) => [id, oneLine(record.name ? `${id} ${record.name}` : id)]),
      )
      const hits: SearchHit[] = []
      for await (const found of searchLogs(sessions, { text, regex, matchCase }, { limit })) {
        for (const hit of found) hits.push(hit)
        if (!wantsJson(command))
          printLines(found.map((hit) => `${labels.get(hit.session)}:${hit.line}: ${hit.text}`))
      }
      const note = hits.length === 0 ? 'No matches' : hits.length === limit && `Stopped at --limit ${limit}`
      print(command, hits, [], note ? [note] : [])
    })
}
