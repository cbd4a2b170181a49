import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { z } from 'zod'
import type { Installation } from '../../core/installation'
import { isLive, pidOf, type Session } from '../../core/model/session'
import { type ProcessInfo, readArguments } from '../../core/processes/process-table'
import { GRACE_MS, survivors } from '../../core/processes/terminate'
import { poll } from '../../core/scheduling/poll'
import { endSession, ownerOf } from '../../core/sessions/end'
import { describeEveryHost, hostsOf, problemsOf } from '../../core/sessions/find'
import { describeUnaccounted } from '../../core/sessions/memory'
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

interface Owned {
  session: Session
  entry: ProcessInfo
  command: string
}

/** All must be on one host. Tundra's own wrapper in each pane, and this server, are left out. */
async function readOwned(sessions: Session[]): Promise<Owned[]> {
  const { host, processes } = sessions[0]!.server
  const owners = sessions.map(({ id, pane }) => ownerOf(id, [pane]))
  const byOwner = await processes.ownedBy(owners)
  const owned = sessions.flatMap((session) => {
    const isOurs = (pid: number): boolean =>
      (pid === session.pane?.pid && pid !== pidOf(session)) || (host.id === LOCAL_HOST && pid === process.pid)
    return (byOwner.get(session.id) ?? []).flatMap((entry) => (isOurs(entry.pid) ? [] : { session, entry }))
  })
  const commands = await readArguments(
    host,
    owned.map(({ entry }) => entry.pid),
  )
  return owned.map((one, at) => ({ ...one, command: commands[at]?.join(' ') || one.entry.name }))
}

async function readEveryOwned(
  installation: Installation,
  only: string | undefined,
): Promise<{ owned: Owned[]; problems: string[] }> {
  const sessions = await describeEveryHost(installation, ({ record }) => !only || record.host === only)
  const reached = sessions.filter(({ outage }) => !outage)
  const lists = hostsOf(reached.map(({ record }) => record)).map((host) =>
    readOwned(reached.filter(({ record }) => record.host === host)),
  )
  return { owned: (await Promise.all(lists)).flat(), problems: problemsOf(sessions) }
}

const describe = ({ session, entry, command }: Owned) => ({
  pid: entry.pid,
  parentPid: entry.parent,
  command: command.slice(0, LONGEST_COMMAND),
  session: session.id,
  host: session.record.host,
})

async function endOne({ session, entry }: Owned): Promise<void> {
  const { host } = session.server
  const isGone = async (): Promise<boolean> => (await survivors(host, [entry])).length === 0
  for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
    if (await isGone()) return
    await host.signal([entry.pid], signal)
    if (await poll(isGone, GRACE_MS)) return
  }
  throw new Error(`Could not end ${entry.name} (pid ${entry.pid})`)
}

/** The tools for single processes. They see and reach only what Tundra's sessions have started. */
export function addChildTools(server: McpServer, installation: Installation): void {
  const host = z.string().min(1).optional().describe('Look only on this host; "local" is this machine')

  const listing = {
    description:
      "List every process that Tundra's sessions have started, detached ones too. Other processes are not shown.",
    inputSchema: fields({ host }),
    outputSchema: fields({ processes: z.array(z.object(processFields)) }),
    annotations: { readOnlyHint: true },
  }
  server.registerTool('list_processes', listing, async (args) => {
    const { owned, problems } = await readEveryOwned(installation, args.host)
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
    const { owned, problems } = await readEveryOwned(installation, args.host)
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
      const unaccounted = await describeUnaccounted(installation, await endSession(installation, session.id))
      if (unaccounted) notes.push(unaccounted)
    } else await endOne(found)
    return reply(describe(found), notes)
  })
}
