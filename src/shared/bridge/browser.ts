// What a browser may ask of the service, and how that crosses the WebSocket.
import type { Answer } from './declare'
import type { serviceContract } from './index'

type Contract = typeof serviceContract
type Names = { [Area in keyof Contract]?: (keyof Contract[Area])[] }

/** Open to every device. None of these types, wakes, resizes or stores anything. */
const READING: Names = {
  app: ['connect', 'ready', 'onNotice'],
  settings: ['get', 'onChanged'],
  sessions: ['list', 'liveWork', 'interruptedCommand', 'onChanged'],
  terminal: ['view', 'forget', 'acknowledge', 'previews', 'report', 'onSnapshot', 'onOutput', 'onRelease'],
  sessionMemory: ['measure', 'sizes', 'history', 'outlooks', 'ledger', 'planFreeing', 'onSample'],
  output: [
    'readLines',
    'pastCommands',
    'lastCommands',
    'lastCommandOutput',
    'search',
    'cancelSearch',
    'onHits',
  ],
  workspaces: ['load', 'onChanged'],
  attention: ['list', 'onChanged'],
  captions: ['read'],
  onDemand: ['suggestions'],
  tasks: ['list', 'describe', 'onChanged'],
  reviews: ['changes', 'file', 'notes', 'onNotes'],
}

/** Open to a device that is not read-only. */
const CHANGING: Names = {
  settings: ['set'],
  sessions: [
    'create',
    'rename',
    'pin',
    'pause',
    'resume',
    'setLimit',
    'send',
    'sleep',
    'wake',
    'close',
    'reopen',
    'startAgain',
    'adopt',
  ],
  terminal: ['write', 'writeBinary', 'paste', 'resize', 'clearScrollback', 'setColors'],
  sessionMemory: ['kill', 'endProcess', 'killUserTmux', 'free'],
  workspaces: ['patch', 'reportView', 'remove'],
  remote: ['hosts', 'connect', 'answer', 'onQuestion', 'onWithdrawn'],
  agents: ['installed', 'start', 'wouldLose', 'hibernate', 'tell', 'answer', 'useShell'],
  attention: ['clear'],
  onDemand: ['preview', 'mark', 'unmark'],
  links: ['find', 'edit'],
  attachments: ['begin', 'append', 'finish', 'cancel'],
  tasks: [
    'repository',
    'project',
    'approve',
    'openTerminals',
    'create',
    'adopt',
    'commit',
    'update',
    'merge',
    'push',
    'openPullRequest',
    'planRemoval',
    'remove',
    'restore',
  ],
  reviews: ['find', 'edit', 'saveComment', 'deleteComment', 'markViewed', 'send'],
}

const channelsOf = (names: Names): Set<string> =>
  new Set(Object.entries(names).flatMap(([area, members]) => members.map((name) => `${area}.${name}`)))
const [reading, changing] = [channelsOf(READING), channelsOf(CHANGING)]

export const isReading = (channel: string): boolean => reading.has(channel)

/** Why a device may not use a channel; `null` if it may. What neither list names is closed. */
export function whyClosed(channel: string, { readOnly }: { readOnly: boolean }): string | null {
  if (reading.has(channel)) return null
  if (!changing.has(channel)) return 'That can be done only in the app on the desktop'
  return readOnly ? 'This device is read-only' : null
}

export const SOCKET_PATH = '/socket'
export const MAX_MESSAGE_BYTES = 8 * 2 ** 20
/** A changing call that took longer than this to arrive is not made, and nor is any after it on that connection. */
export const LATEST_MS = 5000

/** Why the service closes a socket. After `refused` or `revoked`, trying again with the same secret is pointless. */
export const CLOSE_CODES = { refused: 4401, revoked: 4403, late: 4408, busy: 4429 } as const

/** A socket's first message. The token of a device, or a code for pairing one. */
export type Hello = { token: string } | { code: string; name: string }

/** `at` is the service's clock at the moment of sending, as the page reckons it. Without an `id`, no answer is sent. */
export type BrowserRequest = { id?: number; call: string; args: unknown[]; at: number }

/** The call that only asks whether the link is alive. Its answer is the service's clock. */
export const PING = 'ping'

export type BrowserReply =
  | { welcome: { readOnly: boolean; now: number; token?: string } }
  | ({ id: number } & Answer)
  | { event: string; payload?: unknown }

const HEADER_BYTES = 4

/** The length of some JSON, that JSON, and then the bytes that it refers to. Terminal output is never re-encoded. */
export function encodeFrame(value: Hello | BrowserRequest | BrowserReply): Uint8Array<ArrayBuffer> {
  const parts: Uint8Array[] = []
  let length = 0
  function replace(this: Record<string, unknown>, key: string, converted: unknown): unknown {
    const original = this[key]
    if (original === undefined && Array.isArray(this)) return { $undefined: 1 }
    if (!(original instanceof Uint8Array)) return converted
    parts.push(original)
    return { $bytes: [length, (length += original.length)] }
  }
  const json = new TextEncoder().encode(JSON.stringify(value, replace))
  const frame = new Uint8Array(HEADER_BYTES + json.length + length)
  new DataView(frame.buffer).setUint32(0, json.length)
  let at = HEADER_BYTES
  for (const part of [json, ...parts]) {
    frame.set(part, at)
    at += part.length
  }
  return frame
}

/** Throws if it is no frame. Bytes are not copied, so a small frame cannot ask for much memory. */
export function decodeFrame(frame: Uint8Array): unknown {
  const end = HEADER_BYTES + new DataView(frame.buffer, frame.byteOffset, frame.length).getUint32(0)
  const bytes = frame.subarray(end)
  return JSON.parse(
    new TextDecoder().decode(frame.subarray(HEADER_BYTES, end)),
    (_key, value: { $bytes?: unknown; $undefined?: unknown } | null) => {
      if (Array.isArray(value?.$bytes))
        return bytes.subarray(Number(value.$bytes[0]), Number(value.$bytes[1]))
      return value?.$undefined === 1 ? undefined : value
    },
  )
}
