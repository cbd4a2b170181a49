import { create } from 'zustand'
import type { Caption } from '../../shared/bridge/captions'
import { clamp } from '../../shared/geometry'
import type { SessionId } from '../../shared/session'
import type { SessionView } from '../../shared/session-view'
import { tundra } from './bridge'
import { sessionsOf } from './sessions'

/** A caption is read this often while its terminal is busy, and ever less often once that has gone quiet. */
const READ_EVERY_MS = { busy: 2000, quiet: 20_000 }
const NO_CAPTION: Caption = { branch: null, ports: [] }

/** Each terminal's branch and ports, as last read. */
export const useCaptions = create<{ byId: Record<SessionId, Caption> }>(() => ({ byId: {} }))

export const captionOf = (id: SessionId): Caption => useCaptions.getState().byId[id] ?? NO_CAPTION
export const useCaption = (id: SessionId): Caption => useCaptions(({ byId }) => byId[id] ?? NO_CAPTION)

export const captionText = ({ branch, ports }: Caption): string =>
  [branch, ports.map((port) => `:${port}`).join(' ')].filter(Boolean).join(' · ')

interface Reading {
  /** What the session was like when it was read, and since when it has been so. */
  stamp: string
  changedAt: number
  /** `Infinity` while the answer is awaited. */
  readAt: number
}

const stampOf = ({ state, cwd, program, lastOutputAt }: SessionView): string =>
  `${state} ${cwd} ${program} ${lastOutputAt}`

const readings = new Map<SessionId, Reading>()

/** How much of the wait for its next reading has passed. It is due at 1. */
function waited(session: SessionView, now: number): number {
  const last = readings.get(session.id)
  if (!last) return 1
  const quietMs = last.stamp === stampOf(session) ? last.readAt - last.changedAt : 0
  return (now - last.readAt) / clamp(quietMs, READ_EVERY_MS.busy, READ_EVERY_MS.quiet)
}

async function readOnOneHost(sessions: SessionView[]): Promise<void> {
  const started = sessions.map((session) => {
    const [last, stamp] = [readings.get(session.id), stampOf(session)]
    const changedAt = last?.stamp === stamp ? last.changedAt : performance.now()
    const reading = { stamp, changedAt, readAt: Infinity }
    readings.set(session.id, reading)
    return reading
  })
  // The service logs a failure, and the captions stay as they were until the next reading.
  const found = await tundra.captions.read(sessions.map(({ id }) => id)).catch(() => ({}))
  for (const reading of started) reading.readAt = performance.now()
  const changed = Object.entries<Caption>(found).filter(
    ([id, caption]) => captionText(caption) !== captionText(captionOf(id)),
  )
  if (changed.length > 0)
    useCaptions.setState(({ byId }) => ({ byId: { ...byId, ...Object.fromEntries(changed) } }))
}

/** Reads these captions now. Each host is asked apart, so that a slow one delays no other. */
export function readCaptions(sessions: SessionView[]): Promise<void>[] {
  const hosts = [...new Set(sessions.map(({ host }) => host))]
  return hosts.map((host) => readOnOneHost(sessions.filter((session) => session.host === host)))
}

/** Reads those of these captions that are due. Those that nearly are go along, which keeps the readings few. */
export function readDueCaptions(ids: SessionId[]): void {
  const [sessions, now] = [sessionsOf(ids), performance.now()]
  if (sessions.some((session) => waited(session, now) >= 1))
    void readCaptions(sessions.filter((session) => waited(session, now) >= 0.7))
}

export function forgetCaptions(ids: SessionId[]): void {
  for (const id of ids) {
    readings.delete(id)
    delete useCaptions.getState().byId[id]
  }
}
