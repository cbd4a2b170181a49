import { basename, dirname, join } from 'node:path'
import type { Session } from '../model/session'
import { readOpenFiles } from '../processes/open-files'
import { treesOf } from '../processes/ownership'
import { type ProcessTable, readArguments, readVariable } from '../processes/process-table'
import { isNamed } from './adapters'
import { type Agent, conversationOf } from './agent'
import { agentFile, foldEvents, parseRunRecord } from './signals/records'

/** A process that has a conversation open. */
export interface Holder {
  pid: number
  /** The session that it runs in, if any. */
  session: string | null
}

const INTERPRETER = /^(node|bun|deno|python[\d.]*|ruby|perl|sh|bash)$/i
/** With one of these, the id among the arguments is that of the conversation that was copied. */
const FORK = /^(--)?fork(-session)?$/

/** The same CLI under the launchers of the host's other sessions, in the foreground or not. */
async function readLaunched(
  session: Session,
  { adapter }: Agent,
  table: ProcessTable,
): Promise<(Holder & { conversation: string | null; isKnown: boolean })[]> {
  const { host } = session.server
  const folder = dirname(session.dir)
  const [ids = []] = await host.listFolders([folder])
  const others = ids.filter((id) => id !== session.id).map((id) => ({ id, dir: join(folder, id) }))
  const records = await host.readFiles(others.map((other) => agentFile(other, 'run')))
  const running = others.flatMap((other, at) => {
    const run = parseRunRecord(records[at] ?? null)
    return run?.phase === 'running' && run.program === adapter.program ? { ...other, run } : []
  })
  const texts = await host.readFiles(running.map((other) => agentFile(other, 'events-v1')))
  return running.flatMap(({ id, run }, at) => {
    const events = foldEvents(texts[at] ?? '')
    const cli = table.get(events.pid ?? 0)
    const conversation = conversationOf(adapter, run, events)
    const isKnown = conversation !== null || events.hasNamedConversation
    return cli?.parent === run.launcherPid ? { pid: cli.pid, session: id, conversation, isKnown } : []
  })
}

/** What a command line runs: its first word, or the script that an interpreter was given. */
function programIn([first = '', ...rest]: string[]): string {
  const script = INTERPRETER.test(basename(first)) && rest.find((word) => !word.startsWith('-'))
  return basename(script || first).replace(/\.([cm]?js|py)$/, '')
}

/** A process on the session's host that has this agent's conversation open, whoever started it. */
export async function findHolder(session: Session, agent: Agent): Promise<Holder | null> {
  const { adapter, run, conversationId: id } = agent
  if (!id) return null
  const { host } = session.server
  const table = await session.server.processes.all()
  const launched = await readLaunched(session, agent, table)
  const holder = launched.find(({ conversation }) => conversation === id)
  if (holder) return holder

  // Arguments go out of date, as after /clear, so they count only for a CLI of which nothing better is known.
  const tree = treesOf(table)
  const known = new Set(launched.flatMap(({ pid, isKnown }) => (isKnown ? tree(table.get(pid)!) : [])))
  const rest = [...table.values()].filter((entry) => !known.has(entry))
  const commands = await readArguments(
    host,
    rest.map(({ pid }) => pid),
  )
  for (const [at, { pid, name, tty }] of rest.entries()) {
    const words = commands[at] ?? []
    if (!isNamed(adapter, name) && !isNamed(adapter, programIn(words))) continue
    const [status] = adapter.statusFile ? await host.readFiles([adapter.statusFile(run, pid)]) : []
    const reported = /"sessionId": ?"([^"]+)"/.exec(status ?? '')?.[1]
    const isGiven =
      words.some((word) => word.split('=').at(-1) === id) && !words.some((word) => FORK.test(word))
    // Codex keeps a conversation's file open, also when it was picked from a list. Its shared daemon keeps old ones too.
    const [files = []] = tty ? await readOpenFiles(host, [pid]) : []
    const isWriting = [...files].some(([, path]) => path.endsWith(`-${id}.jsonl`))
    if (reported ? reported === id : isGiven || isWriting)
      return { pid, session: (await readVariable(host, [pid], 'TUNDRA_SESSION'))[0] ?? null }
  }
  return null
}
