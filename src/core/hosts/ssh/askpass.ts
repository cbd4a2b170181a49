import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { connect, createServer, type Socket } from 'node:net'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { z } from 'zod'
import type { LoginQuestion } from '../../../shared/bridge/remote'
import type { Log } from '../../diagnostics/log'
import type { Host } from '../host'
import { quoteAll } from './quoting'
import type { Questions } from './ssh-command'

const request = z.object({ prompt: z.string(), hint: z.string() })

/** Resolves with the user's answer, or `null` if they cancel. `withdrawn` fires once ssh no longer waits. */
export type Ask = (
  question: Pick<LoginQuestion, 'kind' | 'text'>,
  withdrawn: AbortSignal,
) => Promise<string | null>

/** `hint` is ssh's SSH_ASKPASS_PROMPT. A server's own prompts start with `(user@host)`, and are never a host key's. */
export function kindOf(prompt: string, hint: string): LoginQuestion['kind'] {
  if (hint === 'none') return 'notice'
  if (prompt.startsWith('The authenticity of host')) return 'host-key'
  return hint === 'confirm' || /^[^(].*\(yes\/no/s.test(prompt) ? 'confirm' : 'secret'
}

interface AskpassSetup {
  local: Host
  dataDir: string
  /** The command line of our CLI, which ssh runs to ask. */
  cli: string[]
  log: Log
}

/** Passes the questions of one login to `ask`, over a socket in the private data dir. Answers stay in memory. */
export async function withAskpass(
  { local, dataDir, cli, log }: AskpassSetup,
  ask: Ask,
  logIn: (questions: Questions) => Promise<void>,
): Promise<void> {
  const program = join(dataDir, 'ssh', 'askpass')
  // Logins can overlap, so each has its own socket. The name is short, since a socket's path has little room.
  const path = join(dataDir, 'ssh', `ask-${randomBytes(3).toString('hex')}`)
  await local.writeFile(program, `#!/bin/sh\nexec ${quoteAll(cli)} askpass -- "$1"\n`, 0o700)
  await local.remove([path])

  const cancel = new AbortController()
  const sockets = new Set<Socket>()
  async function answer(socket: Socket, line: string): Promise<void> {
    const { prompt, hint } = request.parse(JSON.parse(line))
    const withdrawn = new AbortController()
    socket.on('close', () => withdrawn.abort())
    const reply = await ask({ kind: kindOf(prompt, hint), text: prompt.trim() }, withdrawn.signal)
    if (withdrawn.signal.aborted) return
    // Left to itself, ssh would take a cancelled question for an empty password and ask again.
    if (reply === null) cancel.abort()
    else socket.end(`${reply}\n`)
  }
  const server = createServer((socket) => {
    // An error means that ssh has stopped waiting, and the 'close' that follows withdraws the question.
    sockets.add(socket.on('error', () => {}))
    createInterface(socket).once(
      'line',
      (line) =>
        void answer(socket, line).catch((error: unknown) => {
          log.warn('A question from ssh could not be answered', error)
          socket.destroy()
        }),
    )
  })
  await once(server.listen(path), 'listening')
  try {
    const env = { SSH_ASKPASS: program, SSH_ASKPASS_REQUIRE: 'force', TUNDRA_ASKPASS: path }
    await logIn({ env, cancelled: cancel.signal })
  } finally {
    server.close()
    for (const socket of sockets) socket.destroy()
  }
}

/** The other end, which ssh starts. Gives the answer and a newline, or nothing. */
export function relayQuestion(path: string, prompt: string, hint: string): Promise<string> {
  const socket = connect(path)
  socket.write(`${JSON.stringify({ prompt, hint })}\n`)
  return text(socket)
}
