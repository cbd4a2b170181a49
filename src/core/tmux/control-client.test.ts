import { expect, onTestFinished, test, vi } from 'vitest'
import { ControlClient } from './control-client'
import { ControlLostError } from './errors'

/** A client whose tmux is played by the test, as ssh can mix its own messages into what that prints. */
function scriptedClient() {
  let print: (bytes: Buffer) => void
  let exit: () => void
  const pty = {
    write() {},
    onData: (listener: typeof print) => void (print = listener),
    onExit: (listener: typeof exit) => void (exit = listener),
    close: () => void Promise.resolve().then(exit),
  }
  const client = new ControlClient(pty, { output() {}, notification() {}, closed() {} })
  const say = (...lines: string[]) => print(Buffer.from(`${lines.join('\r\n')}\r\n`))
  say('%session-changed $0 hub')
  return { client, say }
}

const reply = (number: number, text: string) => [`%begin 1 ${number} 1`, text, `%end 1 ${number} 1`]

test('after a damaged %begin no reply goes to the wrong request, and the connection counts as lost', async () => {
  const { client, say } = scriptedClient()
  const requests = [client.run([['a'], ['b']]), client.run([['c']])]
  say('%beConnection reset', 'for a', '%end 1 1 1', ...reply(2, 'for b'), ...reply(3, 'for c'))
  for (const request of requests) await expect(request).rejects.toThrow(ControlLostError)
})

test('a damaged %end loses the connection, and captured text that looks like one does not', async () => {
  vi.useFakeTimers()
  onTestFinished(() => void vi.useRealTimers())
  const { client, say } = scriptedClient()
  const captured = client.run([['a']])
  say(...reply(1, '%end 9 9 1'))
  await vi.advanceTimersByTimeAsync(60_000)
  expect([await captured, client.isOpen]).toEqual([['%end 9 9 1'], true])

  const lost = client.run([['b']]).catch((error: unknown) => error)
  say('%begin 1 2 1', '%enConnection reset', ...reply(3, 'later'))
  await vi.advanceTimersByTimeAsync(60_000)
  expect(await lost).toBeInstanceOf(ControlLostError)
})
