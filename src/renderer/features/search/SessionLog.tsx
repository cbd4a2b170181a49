import { type ReactNode, useCallback, useEffect, useLayoutEffect, useRef, useState } from 'react'
import { clamp } from '../../../shared/geometry'
import { type Page, ROW_BREAK } from '../../../shared/output'
import type { SessionId } from '../../../shared/session'
import { tundra } from '../../state/bridge'
import { useSettings } from '../../state/settings'
import { usePolled } from '../../ui/use-polled'
import { count } from '../../ui/words'

const REFRESH_MS = 1000
const SCREEN_REFRESH_MS = 5000

const ROW_PX = 18
/** A log can have more lines than an element can be tall, so past this a pixel of scrolling is several lines. */
const TALLEST_PX = 8_000_000
const ROWS_AROUND = 100
const LONGEST_SHOWN = 5000

/** A page ends early where lines are very long, so this keeps reading until it has the rows. */
async function readRows(id: SessionId, from: number, length: number): Promise<Map<number, string>> {
  const rows = new Map<number, string>()
  for (let next = from; next < from + length;) {
    const { lines, firstLine } = await tundra.output.readLines(id, next, from + length - next)
    if (lines.length === 0) break
    lines.forEach((line, at) =>
      rows.set(firstLine + at, line.length > LONGEST_SHOWN ? `${line.slice(0, LONGEST_SHOWN)}…` : line),
    )
    next = firstLine + lines.length
  }
  return rows
}

/** What a full-screen program drew, which the log holds as one line. */
function ScreenRows({ id, line, close }: { id: SessionId; line: number; close: () => void }): ReactNode {
  const page = usePolled(
    useCallback(() => tundra.output.readLines(id, line, 1), [id, line]),
    SCREEN_REFRESH_MS,
  )
  return (
    <>
      <p className="log-note muted">
        <button className="log-link" autoFocus onClick={close}>
          Back to the log
        </button>
        {page?.truncated ? 'The first rows that line' : 'Every row that line'} {line} showed.
        {page?.truncated && ' Save the output to get them all.'}
      </p>
      <div className="log-view" role="region" aria-label="Rows of the screen" tabIndex={0}>
        <div className="log-rows screen-rows">{page?.lines[0]?.replaceAll(ROW_BREAK, '\n')}</div>
      </div>
    </>
  )
}

interface Props {
  id: SessionId
  extent: Pick<Page, 'evictedLines' | 'totalLines'>
  /** The line to show and mark. Without one it starts at the end, and follows it. */
  target: number | null
  showRows: (line: number) => void
}

/** Holds and draws only the lines in view, however long the log is. */
function LogView({ id, extent: { evictedLines, totalLines }, target, showRows }: Props): ReactNode {
  const ref = useRef<HTMLDivElement>(null)
  const isAtEnd = useRef(true)
  const [view, setView] = useState({ top: evictedLines, count: 0 })
  const [rows, setRows] = useState(new Map<number, string>())
  const kept = totalLines - evictedLines
  const height = Math.min(kept * ROW_PX, TALLEST_PX)
  const scale = (element: HTMLElement): { count: number; linesPerPx: number } => {
    const count = Math.floor(element.clientHeight / ROW_PX)
    return { count, linesPerPx: Math.max(0, kept - count) / Math.max(1, height - element.clientHeight) }
  }
  const follow = (element: HTMLElement): void => {
    const { count, linesPerPx } = scale(element)
    isAtEnd.current = element.scrollTop + element.clientHeight >= height - 1
    setView({ top: evictedLines + Math.round(element.scrollTop * linesPerPx), count })
  }

  const shown = useRef<number | null>(null)
  useLayoutEffect(() => {
    const element = ref.current!
    const { count, linesPerPx } = scale(element)
    if (target !== null && target !== shown.current)
      element.scrollTop = (target - evictedLines - count / 2) / (linesPerPx || 1)
    else if (target === null && isAtEnd.current) element.scrollTop = height
    shown.current = target
    follow(element)
    // oxlint-disable-next-line react/exhaustive-deps -- the functions depend only on what is listed
  }, [target, evictedLines, totalLines])

  const block = Math.floor(view.top / ROWS_AROUND)
  useEffect(() => {
    let isCurrent = true
    const from = Math.max(0, (block - 1) * ROWS_AROUND)
    readRows(id, from, ROWS_AROUND * 3 + view.count).then(
      (read) => isCurrent && setRows(read),
      () => {},
    )
    return () => void (isCurrent = false)
  }, [id, block, view.count, totalLines])

  const numbers = Array.from(
    { length: clamp(totalLines - view.top, 0, view.count) },
    (_, at) => view.top + at,
  )
  return (
    <div
      ref={ref}
      className="log-view"
      role="region"
      aria-label="Output"
      tabIndex={0}
      onScroll={({ currentTarget }) => follow(currentTarget)}
    >
      <div style={{ height }}>
        <div className="log-rows">
          {numbers.map((line) => (
            <div key={line} aria-current={line === target || undefined}>
              <span className="line-number" style={{ width: `${String(totalLines).length}ch` }}>
                {line}
              </span>
              {rows.get(line)?.includes(ROW_BREAK) && (
                <button className="log-link" onClick={() => showRows(line)}>
                  Show its rows
                </button>
              )}
              {rows.get(line)}
            </div>
          ))}
        </div>
      </div>
    </div>
  )
}

export function SessionLog({ id, target }: { id: SessionId; target: number | null }): ReactNode {
  const isLogging = useSettings(({ outputLogEnabled }) => outputLogEnabled)
  const extent = usePolled(
    useCallback(() => tundra.output.readLines(id, Number.MAX_SAFE_INTEGER, 1), [id]),
    REFRESH_MS,
  )
  const [opened, setOpened] = useState<{
    id: SessionId
    target: number | null
    line: number
    isShown: boolean
  }>()
  const chosen = opened?.id === id && opened.target === target ? opened : undefined
  if (!extent) return <div className="log-view" />
  if (chosen?.isShown)
    return <ScreenRows id={id} line={chosen.line} close={() => setOpened({ ...chosen, isShown: false })} />
  return (
    <>
      {extent.evictedLines > 0 && (
        <p className="log-note muted">The first {count(extent.evictedLines, 'line')} are no longer kept.</p>
      )}
      {extent.totalLines === 0 && (
        <p className="log-note muted">
          {isLogging ? 'Nothing has been printed.' : 'Logging is turned off in Settings.'}
        </p>
      )}
      <LogView
        id={id}
        extent={extent}
        target={chosen?.line ?? target}
        showRows={(line) => setOpened({ id, target, line, isShown: true })}
      />
    </>
  )
}
