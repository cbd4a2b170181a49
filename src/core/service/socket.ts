// What crosses the service's socket, one JSON value to a line, and the client's end of it.
import { EventEmitter, once } from 'node:events'
import { mkdtempSync, rmdirSync, rmSync, symlinkSync } from 'node:fs'
import { connect, type Socket } from 'node:net'
import { join } from 'node:path'
import pTimeout from 'p-timeout'
import type { serviceContract } from '../../shared/bridge'
import type { Answer, Call, Event, Message } from '../../shared/bridge/declare'
import { MAX_MCP_MESSAGE_BYTES } from '../../shared/limits'

/**
 * Any release must be able to take over from any other, so the three calls in `Control` keep their names and
 * meaning for good. Their answers may gain fields. This rises when a call of the service's contract changes.
 */
export const PROTOCOL = 1

/** `serve` is `tundra serve` in the foreground, and `watcher` is what the app leaves behind. */
export type Role = 'app' | 'serve' | 'watcher'

export interface Status {
  protocol: number
  role: Role
  pid: number
  /** Its release of Tundra. */
  version: string
}

/** Each answers with the status at once. The holder has let go when its lock is free. */
export interface Control {
  status(): Status
  /** The watcher gives way to both, `tundra serve` only to the app, and the app to nobody. */
  handOver(to: 'app' | 'serve'): Status
  /** Ends the watcher or `tundra serve`. The app stays. */
  stop(): Status
}

export interface Request {
  id: number
  call: string
  args: unknown[]
}
export type Reply = ({ id: number } & Answer) | { event: string; payload?: unknown }

/** The service's last event. It still answers every call that was sent before the client stopped sending. */
export const LEAVING = 'leaving'

/** How long a service may take to say who it is. */
export const STATUS_MS = 2000
const LONGEST_SOCKET_PATH = 103
const NEWLINE = 10

/** Its name does not end in `.sock`, which marks a tmux server. */
export const socketPath = (dataDir: string): string => join(dataDir, 'service')

/**
 * Gives `open` an address of the socket, to bind or connect to at once. Node would cut a long path short, and so
 * reach some other file, so that goes through a link in a private folder.
 */
export function withSocketAddress<T>(dataDir: string, open: (address: string) => T): T {
  if (Buffer.byteLength(socketPath(dataDir)) <= LONGEST_SOCKET_PATH) return open(socketPath(dataDir))
  // Not os.tmpdir(), which may be long too.
  const folder = mkdtempSync('/tmp/tundra-link-')
  const link = join(folder, 'data')
  try {
    symlinkSync(dataDir, link)
    return open(socketPath(link))
  } finally {
    rmSync(link, { force: true })
    rmdirSync(folder)
  }
}

/** JSON has no bytes, and turns an argument that is `undefined` into `null`. */
function toJson(value: unknown): unknown {
  if (value instanceof Uint8Array)
    return { $bytes: Buffer.from(value.buffer, value.byteOffset, value.length).toString('base64') }
  if (Array.isArray(value))
    return value.map((each) => (each === undefined ? { $undefined: 1 } : toJson(each)))
  if (typeof value !== 'object' || value === null) return value
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, toJson(each)]))
}

function fromJson(_key: string, value: { $bytes?: unknown; $undefined?: unknown } | null): unknown {
  if (typeof value?.$bytes === 'string') return new Uint8Array(Buffer.from(value.$bytes, 'base64'))
  return value?.$undefined === 1 ? undefined : value
}

export const encodeLine = (value: Request | Reply): string => `${JSON.stringify(toJson(value))}\n`
export const decodeLine = (line: string): unknown => JSON.parse(line, fromJson)

/** A line that is too long, or that `take` throws on, ends the connection with that error. */
export function readLines(socket: Socket, take: (line: string) => void): void {
  let parts: Buffer[] = []
  let length = 0
  socket.on('data', (chunk: Buffer) => {
    try {
      let start = 0
      for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
        const line = Buffer.concat([...parts, chunk.subarray(start, end)])
        ;[parts, length] = [[], 0]
        take(line.toString())
      }
      parts.push(chunk.subarray(start))
      length += chunk.length - start
      if (length > MAX_MCP_MESSAGE_BYTES) throw new Error('A line on the socket was too long')
    } catch (error) {
      socket.destroy(error as Error)
    }
  })
}

type Contract = typeof serviceContract
/** Each member of the contract, by its channel. */
type Members = {
  [
    Entry in {
      [Area in keyof Contract]: {
        [Name in keyof Contract[Area] & string]: [`${Area}.${Name}`, Contract[Area][Name]]
      }[keyof Contract[Area] & string]
    }[keyof Contract] as Entry[0]
  ]: Entry[1]
}
type SignatureOf<Member> =
  Member extends Call<infer Arguments, infer Result>
    ? { args: Arguments['_zod']['input']; result: Result }
    : Member extends Message<infer Arguments>
      ? { args: Arguments['_zod']['input']; result: void }
      : never
type Calls = { [Channel in keyof Members]: SignatureOf<Members[Channel]> } & {
  [Name in keyof Control]: { args: Parameters<Control[Name]>; result: Status }
}
type PayloadOf<Member> = Member extends Event<infer Payload> ? Payload : never

/** A connection to whichever process runs the service. It has no screen unless it sends `app.ready`. */
export class ServiceClient {
  private readonly events = new EventEmitter()
  private readonly waiting = new Map<number, (answer: Answer) => void>()
  private lastId = 0

  private constructor(readonly socket: Socket) {
    readLines(socket, (line) => {
      const reply = decodeLine(line) as Reply
      if ('id' in reply) this.waiting.get(reply.id)?.(reply)
      else if (reply.event === LEAVING) socket.end()
      else this.events.emit(reply.event, reply.payload)
    })
    let cause = ''
    socket.on('error', ({ message }) => (cause = `: ${message}`))
    socket.on('close', () => {
      for (const settle of this.waiting.values())
        settle({ ok: false, message: `The connection to Tundra was lost${cause}` })
    })
  }

  /** Rejects if no service listens. */
  static async connect(dataDir: string): Promise<ServiceClient> {
    const socket = withSocketAddress(dataDir, (address) => connect(address))
    await once(socket, 'connect')
    return new ServiceClient(socket)
  }

  /** A one-way message is answered too, so the caller knows that it was delivered. */
  call<Channel extends keyof Calls>(
    call: Channel,
    ...args: Extract<Calls[Channel]['args'], unknown[]>
  ): Promise<Calls[Channel]['result']> {
    return new Promise((resolve, reject) => {
      if (!this.socket.writable) throw new Error('The connection to Tundra is closed, so nothing was sent')
      const id = ++this.lastId
      this.waiting.set(id, (answer) => {
        this.waiting.delete(id)
        if (answer.ok) resolve(answer.value as Calls[Channel]['result'])
        else reject(new Error(answer.message))
      })
      this.socket.write(encodeLine({ id, call, args }))
    })
  }

  on<Channel extends keyof Members>(
    event: Channel,
    listener: (payload: PayloadOf<Members[Channel]>) => void,
  ): void {
    this.events.on(event, listener)
  }

  close(): void {
    this.socket.destroy()
  }
}

/** Makes one call of the control protocol. `null` if no service answers. */
export async function askService(
  dataDir: string,
  ...request: ['status' | 'stop'] | ['handOver', 'app' | 'serve']
): Promise<Status | null> {
  const client = await ServiceClient.connect(dataDir).catch(() => null)
  if (!client) return null
  const answer = request[0] === 'handOver' ? client.call(...request) : client.call(request[0])
  return pTimeout(answer, { milliseconds: STATUS_MS })
    .catch(() => null)
    .finally(() => client.close())
}
