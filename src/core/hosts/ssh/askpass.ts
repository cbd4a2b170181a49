import { once } from 'node:events'
import { connect, createServer, type Socket } from 'node:net'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { z } from 'zod'
import type { LoginQuestion } from '../../../shared/bridge/remote'
import type { Installation } from '../../installation'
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

let logins = 0

/** Passes the questions of one login to `ask`, over a socket in the private data dir. Answers stay in memory. */
export async function withAskpass(
  { local, dataDir, cli }: Installation,
  ask: Ask,
  logIn: (questions: Questions) => Promise<void>,
): Promise<void> {
  const [program, path] = [join(dataDir, 'ssh', 'askpass'), join(dataDir, 'ssh', `ask-${++logins}`)]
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
    sockets.add(socket.on('error', () => {}))
    createInterface(socket).once('line', (line) => void answer(socket, line).catch(() => socket.destroy()))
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
