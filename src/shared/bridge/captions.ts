import { z } from 'zod'
import { type SessionId, sessionId } from '../session'
import { call } from './declare'

/** What is shown beside a terminal's title. */
export interface Caption {
  /** The git branch of its folder, or the short id of a detached commit. */
  branch: string | null
  /** The TCP ports that its programs listen on, lowest first. */
  ports: number[]
}

export const captions = {
  /** Nothing is read until a client asks. Sessions that are unknown, or whose host is away, are left out. */
  read: call(z.array(sessionId)).returns<Record<SessionId, Caption>>(),
  /** The web address that reaches this port of the terminal's host. A remote port is first forwarded to this machine. */
  portUrl: call(sessionId, z.int().min(1).max(65_535)).returns<string>(),
}
