import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import type { Installation } from '../../installation'
import type { Session, SessionRecord } from '../../model/session'
import { poll } from '../../scheduling/poll'
import { newSessionId } from '../../sessions/create'
import { installRuntime } from '../../sessions/launch'
import { sessionDir } from '../../storage/data-dir'
import { openLog } from '../log'
import { logDir, MOST_LOG_BYTES } from '../log-writer'

interface Writer {
  session: Session
  /** Resolves once the bytes are in the log. */
  write(bytes: string | Buffer): Promise<void>
  /** Resolves once the writer has read everything and left. */
  end(bytes?: string | Buffer): Promise<Session>
}

let started = 0

/** The real log writer with no tmux before it, so that a test decides every byte and the size of a segment. */
export async function startWriter(
  installation: Installation,
  { blockBytes = 4096, mostBytes = MOST_LOG_BYTES, setUp = ':' } = {},
): Promise<Writer> {
  const server = await installation.server('local')
  const id = newSessionId()
  const dir = sessionDir(installation.dataDir, id)
  const record = { startedAt: ++started } as SessionRecord
  const session: Session = { id, record, server, dir, pane: null, ended: null }
  mkdirSync(logDir(dir), { recursive: true })
  const script = join(await installRuntime(server), 'log-writer.sh')
  const args = [script, logDir(dir), String(blockBytes), String(mostBytes)]
  const writer = spawn('/bin/sh', ['-c', `${setUp}; exec /bin/sh "$@"`, 'sh', ...args], {
    env: await server.host.environment(),
    stdio: ['pipe', 'ignore', 'ignore'],
  })
  const exited = once(writer, 'exit')
  let written = 0
  return {
    session,
    async write(bytes) {
      writer.stdin.write(bytes)
      written += Buffer.byteLength(bytes)
      if (!(await poll(async () => (await openLog(session)).endByte === written, 15_000))) {
        throw new Error('The log writer did not take its input')
      }
    },
    async end(bytes = '') {
      writer.stdin.end(bytes)
      await exited
      return session
    },
  }
}

export async function logOf(
  installation: Installation,
  output: string | Buffer,
  blockBytes = 4096,
): Promise<Session> {
  return (await startWriter(installation, { blockBytes })).end(output)
}

export async function collect<T>(stream: AsyncIterable<T>): Promise<T[]> {
  const items: T[] = []
  for await (const item of stream) items.push(item)
  return items
}

export const numbered = (from: number, to: number): string[] =>
  Array.from({ length: to - from + 1 }, (_, at) => String(from + at))
