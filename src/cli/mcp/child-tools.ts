import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { z } from 'zod'
import { isLive, pidOf } from '../../core/model/session'
import type { SessionProcess } from '../../core/sessions/processes'
import type { Sessions } from '../../core/sessions/sessions'
import { LOCAL_HOST } from '../../shared/session'
import { oneLine } from '../print'
import { reply } from './reply'
import { fields } from './schemas'

const LONGEST_COMMAND = 300

const processFields = {
  pid: z.number(),
  parentPid: z.number(),
  command: z.string(),
  session: z.string().describe('The id of the session that started it'),
  host: z.string(),
}

const describe = ({ session, entry, command }: SessionProcess) => ({
  pid: entry.pid,
  parentPid: entry.parent,
  command: command.slice(0, LONGEST_COMMAND),
  session: session.id,
  host: session.record.host,
})

/** The tools for single processes. They see and reach only what Tundra's sessions have started. */
export function addChildTools(server: McpServer, sessions: Sessions): void {
  const host = z.string().min(1).optional().describe('Look only on this host; "local" is this machine')

  const listing = {
    description:
      "List every process that Tundra's sessions have started, detached ones too. Other processes are not shown.",
    inputSchema: fields({ host }),
    outputSchema: fields({ processes: z.array(z.object(processFields)) }),
    annotations: { readOnlyHint: true },
  }
  server.registerTool('list_processes', listing, async (args) => {
    const { owned, problems } = await sessions.processes(args.host)
    const processes = owned.map(describe)
    const lines = processes.map((one) =>
      oneLine(
        `PID: ${one.pid}, Command: ${one.command}, Session: ${one.session}${one.host === LOCAL_HOST ? '' : ` on ${one.host}`}`,
      ),
    )
    return reply({ processes }, [...(lines.length > 0 ? lines : ['No processes']), ...problems])
  })

  const killing = {
    description:
      "End one process that list_processes shows: SIGTERM, then SIGKILL after a second. A session's own command " +
      'is ended as by force_terminate, with all that it started.',
    inputSchema: fields({ pid: z.int().describe("The process's pid"), host }),
    outputSchema: fields(processFields),
  }
  server.registerTool('kill_process', killing, async (args) => {
    const { owned, problems } = await sessions.processes(args.host)
    const [found, ...others] = owned.filter(({ entry }) => entry.pid === args.pid)
    if (!found) {
      const refusal = `No Tundra session has a process with the pid ${args.pid}, and no other process can be ended.`
      throw new Error([refusal, ...problems].join('\n'))
    }
    if (others.length > 0)
      throw new Error(`The pid ${args.pid} is in use on several hosts. Give the host too.`)
    const { session } = found
    const notes = [`Successfully terminated process ${args.pid} of session ${session.id}`]
    if (isLive(session) && pidOf(session) === args.pid) {
      const unaccounted = await sessions.end(session.id)
      if (unaccounted) notes.push(unaccounted)
    } else await sessions.endProcess(found)
    return reply(describe(found), notes)
  })
}
