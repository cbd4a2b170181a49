import { once } from 'node:events'
import { request } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { WebSocket } from 'ws'
import { type BrowserReply, decodeFrame, encodeFrame, type Hello } from '../../shared/bridge/browser'
import type { Answer } from '../../shared/bridge/declare'

/** The path is sent as it is given, which `fetch` would not do. */
export async function get(port: number, path: string, headers: Record<string, string> = {}, method = 'GET') {
  const [response] = await once(
    request({ host: '127.0.0.1', port, path, headers, method, agent: false }).end(),
    'response',
  )
  return {
    status: response.statusCode as number,
    headers: response.headers as Record<string, string>,
    body: await buffer(response),
  }
}

/** A socket as a page opens one. Rejects if the server does not let it be opened. */
export async function openSocket(
  port: number,
  headers: Record<string, string> = { origin: `http://127.0.0.1:${port}` },
  path = '/socket',
) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}${path}`, { headers })
  const replies: BrowserReply[] = []
  const answers = new Map<number, (answer: Answer) => void>()
  let clockOffset = 0
  socket.on('message', (frame: Buffer) => {
    const reply = decodeFrame(frame) as BrowserReply
    replies.push(reply)
    if ('id' in reply) answers.get(reply.id)?.(reply)
    if ('welcome' in reply) clockOffset = reply.welcome.now - performance.now()
  })
  const closed = new Promise<number>((resolve) => socket.on('close', resolve))
  await once(socket, 'open')
  socket.on('error', () => {})
  const send = (call: string, args: unknown[], { id = undefined as number | undefined, ageMs = 0 } = {}) =>
    socket.send(encodeFrame({ id, call, args, at: performance.now() + clockOffset - ageMs }))
  return {
    socket,
    replies,
    closed,
    send,
    /** Gives the welcome, or the code that the socket was closed with. */
    greet(hello: Hello) {
      socket.send(encodeFrame(hello))
      const welcome = once(socket, 'message').then(
        () => (replies[0] as Extract<BrowserReply, { welcome: unknown }>).welcome,
      )
      return Promise.race([welcome, closed])
    },
    call: (call: string, ...args: unknown[]) =>
      new Promise<Answer>((resolve) => send(call, args, { id: answers.set(answers.size + 1, resolve).size })),
  }
}
