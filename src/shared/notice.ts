import type { SessionId } from './session'

/** Something that main has to tell the user. */
export interface Notice {
  /** A later notice with the same key replaces this one. */
  key?: string
  tone: 'info' | 'warning' | 'error'
  title: string
  detail?: string
  offer?:
    | { kind: 'start-again'; session: SessionId; line: string | null }
    | { kind: 'start-all'; sessions: SessionId[] }
    | { kind: 'resume-or-end'; session: SessionId }
    | { kind: 'show-memory' }
    | { kind: 'show-ledger' }
    | { kind: 'copy'; text: string; label?: string }
    | { kind: 'show-session'; session: SessionId }
}

/** A notice about a pause is taken back when the pause ends. */
export const pauseNoticeKey = (id: SessionId): string => `paused ${id}`

/** The list of what a reboot stopped takes the place of these notices, for the servers that it names. */
export const onDemandNoticeKey = (id: SessionId): string => `on demand ${id}`
