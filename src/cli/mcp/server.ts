import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import { version } from '../../../package.json'
import { MAX_PAGE_BYTES } from '../../core/output/read'
import { coalesce } from '../../core/scheduling/queues'
import type { Sessions } from '../../core/sessions/sessions'
import type { Tasks } from '../../core/tasks/tasks'
import { MAX_MCP_MESSAGE_BYTES } from '../../shared/limits'
import type { HostId } from '../../shared/session'
import { tidyAfterStart } from '../context'
import { addChildTools } from './child-tools'
import { NodeScripts } from './node-scripts'
import { addOutputTools } from './output-tools'
import { addProcessTools } from './process-tools'
import { addTaskTools } from './task-tools'

/** Tidying waits for a pause between commands, to stay out of their way, but not for ever. */
const TIDY_DELAY_MS = 1000
const MOST_UNTIDIED_STARTS = 25

const INSTRUCTIONS =
  'Runs commands in real terminals that outlive this server and that the user can watch in Tundra. ' +
  'A timeout never ends a process. Refer to one by its pid, its session id or its name.'

export async function serve(sessions: Sessions, tasks: Tasks): Promise<void> {
  const server = new McpServer({ name: 'tundra', version }, { instructions: INSTRUCTIONS })
  // A reply carries its lines twice, as text and as structured content.
  const reader = sessions.reader('private', MAX_PAGE_BYTES / 2)

  let timer: NodeJS.Timeout | undefined
  let starts: HostId[] = []
  const tidy = coalesce(async () => {
    clearTimeout(timer)
    const hosts = new Set(starts)
    starts = []
    await Promise.all([...hosts].map((host) => tidyAfterStart(sessions, host)))
  })
  /** Commands that come with no pause wait for the tidying, which could otherwise never catch up. */
  async function onStart(host: HostId): Promise<void> {
    clearTimeout(timer)
    if (starts.push(host) >= MOST_UNTIDIED_STARTS) await tidy()
    else timer = setTimeout(() => void tidy(), TIDY_DELAY_MS)
  }
  const parts = { sessions, reader, scripts: new NodeScripts(reader, onStart), onStart }
  addProcessTools(server, parts)
  addOutputTools(server, parts)
  addChildTools(server, sessions)
  addTaskTools(server, tasks)

  server.server.onerror = ({ message }) => console.error(`tundra: ${message}`)
  // Closing cancels the waits, and then nothing keeps the process alive.
  process.stdin.on('end', () => void server.close().then(tidy))
  await server.connect(
    new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MAX_MCP_MESSAGE_BYTES }),
  )
}
