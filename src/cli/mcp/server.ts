import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import { version } from '../../../package.json'
import type { Installation } from '../../core/installation'
import { privateCursors } from '../../core/output/cursor'
import { MAX_PAGE_BYTES } from '../../core/output/read'
import { tidyAfterStart } from '../tidy'
import { addOutputTools } from './output-tools'
import { addProcessTools } from './process-tools'

/** Lets a burst of commands share one tidying, and keeps it out of their way. */
const TIDY_DELAY_MS = 1000

const INSTRUCTIONS =
  'Runs commands in real terminals that outlive this server and that the user can watch in Tundra. ' +
  'A timeout never ends a process. Refer to one by its pid, its session id or its name.'

export async function serve(installation: Installation): Promise<void> {
  const server = new McpServer({ name: 'tundra', version }, { instructions: INSTRUCTIONS })
  // A reply carries its lines twice, as text and as structured content.
  const reader = { installation, cursors: privateCursors(installation), maxBytes: MAX_PAGE_BYTES / 2 }

  let timer: NodeJS.Timeout | undefined
  function tidy(): void {
    if (!timer) return
    clearTimeout(timer)
    timer = undefined
    void tidyAfterStart(installation)
  }
  addProcessTools(server, reader, () => void (timer ??= setTimeout(tidy, TIDY_DELAY_MS)))
  addOutputTools(server, reader)

  // Closing cancels the waits, and then nothing keeps the process alive.
  process.stdin.on('end', () => void server.close().then(tidy))
  await server.connect(new StdioServerTransport())
}
