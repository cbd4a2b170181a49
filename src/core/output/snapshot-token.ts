import type { SessionId } from '../../shared/session'
import type { Position } from './log'

export const encodeSnapshot = (id: SessionId, { byte, line }: Position): string => `${id}.${byte}.${line}`

export function decodeSnapshot(id: SessionId, token: string): Position {
  const [, owner, byte, line] = /^(\w+)\.(\d{1,15})\.(\d{1,15})$/.exec(token) ?? []
  if (!owner) throw new Error(`"${token}" is not a snapshot. Pass the snapshot of an earlier reply.`)
  if (owner !== id) throw new Error(`The snapshot ${token} belongs to session ${owner}, not to ${id}`)
  return { byte: Number(byte), line: Number(line) }
}
