import { create } from 'zustand'
import { isRecent } from '../../../shared/recency'
import { type SessionId, TMUX_CLOCK_MS } from '../../../shared/session'
import type { SessionView } from '../../../shared/session-view'
import { tundra } from '../../state/bridge'
import { sessionOf } from '../../state/sessions'

const REFRESH_MS = 1000
const KEPT_OUT_OF_VIEW = 100
const BATCH = 25

interface Picture {
  rows: string[]
  takenAt: number
  /** The session's process and size when the picture was taken. If either changes, the picture is out of date. */
  processAndSize: string
}

/** The last preview of each session, with the least recently fetched first. */
const pictures = new Map<SessionId, Picture>()
let wanted: SessionId[] = []
let isFetching = false
let timer: number | undefined

/** Counts up whenever a picture has changed. */
export const usePreviews = create(() => 0)

export const previewOf = (id: SessionId): string[] | undefined => pictures.get(id)?.rows

const processAndSizeOf = ({ pid, cols, rows }: SessionView): string => `${pid} ${cols}x${rows}`

function isStale(session: SessionView): boolean {
  const picture = pictures.get(session.id)
  if (picture?.processAndSize !== processAndSizeOf(session)) return true
  if (isRecent(picture.takenAt, REFRESH_MS)) return false
  // A picture from the future was taken before the clock was set back.
  return picture.takenAt < session.lastOutputAt + TMUX_CLOCK_MS || picture.takenAt > Date.now()
}

async function fetchStale(): Promise<void> {
  const stale = wanted.flatMap((id) => sessionOf(id) ?? []).filter(isStale)
  if (isFetching || stale.length === 0) return
  isFetching = true
  try {
    while (stale.length > 0) {
      const batch = stale.splice(0, BATCH)
      const takenAt = Date.now()
      const fetched = new Map(
        (await tundra.terminal.previews(batch.map(({ id }) => id))).map(({ id, rows }) => [id, rows]),
      )
      for (const session of batch) {
        const before = previewOf(session.id)
        const rows = fetched.get(session.id) ?? before ?? []
        pictures.delete(session.id)
        pictures.set(session.id, {
          rows: rows.join('\n') === before?.join('\n') ? before : rows,
          takenAt,
          processAndSize: processAndSizeOf(session),
        })
      }
      usePreviews.setState((version) => version + 1, true)
    }
  } finally {
    isFetching = false
  }
  const unused = [...pictures.keys()].filter((id) => !wanted.includes(id))
  for (const id of unused.slice(0, -KEPT_OUT_OF_VIEW)) pictures.delete(id)
}

/** The map says which terminals it is drawing as previews. Only those are kept fresh. */
export function wantPreviews(ids: SessionId[]): void {
  wanted = ids
  void fetchStale()
  if (ids.length > 0) timer ??= window.setInterval(() => void fetchStale(), REFRESH_MS / 2)
  else {
    clearInterval(timer)
    timer = undefined
  }
}
