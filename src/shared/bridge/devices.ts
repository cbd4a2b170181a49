import { z } from 'zod'
import { call, event } from './declare'

export interface Device {
  id: string
  name: string
  readOnly: boolean
  /** ISO 8601. */
  pairedAt: string
  lastSeenAt: string
  connected: boolean
}

export interface Pairing {
  /** Its fragment holds the code, and a browser sends that to no server. */
  url: string
  code: string
  /** ISO 8601. */
  expiresAt: string
}

/** None of these is open to a browser, so one device cannot let in another. */
export const devices = {
  list: call().returns<Device[]>(),
  /** Rejects, with the reason, unless browser access is on. */
  pair: call(z.object({ readOnly: z.boolean() })).returns<Pairing>(),
  /** Its connections are closed before this resolves. */
  revoke: call(z.string().max(100)).returns(),
  onChanged: event<Device[]>(),
}
