import { useVirtualizer } from '@tanstack/react-virtual'
import { Check, MessageSquare } from 'lucide-react'
import { type ReactNode, useEffect, useRef } from 'react'
import { LARGEST_SHOWN_BYTES, type ReviewedFile } from '../../../shared/review'
import { Counts } from '../../ui/Counts'
import { sentence } from '../../ui/words'

/** A finger needs more room than a pointer. */
const ROW_PX = matchMedia('(pointer: coarse)').matches ? 40 : 26

/** A file of the review. One with no `file` has comments left, but no changes. */
export interface Row {
  path: string
  file: ReviewedFile | null
  isViewed: boolean
  comments: number
}

function Figures({ file }: { file: ReviewedFile }): ReactNode {
  const word = file.kind !== 'text' ? file.kind : file.bytes > LARGEST_SHOWN_BYTES && 'large'
  return word ? <span className="muted">{word}</span> : <Counts {...file} />
}

interface Props {
  rows: Row[]
  current: number
  choose: (index: number) => void
}

export function FileList({ rows, current, choose }: Props): ReactNode {
  const scroller = useRef<HTMLDivElement>(null)
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_PX,
    overscan: 6,
  })
  useEffect(() => list.scrollToIndex(current), [list, current])
  return (
    <nav ref={scroller} className="review-files" aria-label="Changed files">
      <div style={{ height: list.getTotalSize() }}>
        {list.getVirtualItems().map(({ index, start }) => {
          const { path, file, isViewed, comments } = rows[index]!
          const cut = path.lastIndexOf('/')
          const status = sentence(file?.status ?? 'unchanged')
          return (
            <button
              key={path}
              className="review-file"
              style={{ top: start, height: ROW_PX }}
              aria-current={index === current || undefined}
              data-viewed={isViewed || undefined}
              title={file?.oldPath ? `${file.oldPath} → ${path}` : path}
              onClick={() => choose(index)}
            >
              {isViewed ? (
                <Check role="img" aria-label="Viewed" />
              ) : (
                <span className="review-status" role="img" aria-label={status} data-status={file?.status}>
                  {status.charAt(0)}
                </span>
              )}
              <span className="clipped grow">
                {path.slice(cut + 1)} <span className="muted">{path.slice(0, Math.max(cut, 0))}</span>
              </span>
              {comments > 0 && <MessageSquare role="img" aria-label="Has comments" />}
              {file && <Figures file={file} />}
            </button>
          )
        })}
      </div>
    </nav>
  )
}
