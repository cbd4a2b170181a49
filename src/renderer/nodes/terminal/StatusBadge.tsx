import type { ReactNode } from 'react'
import type { SessionView } from '../../../shared/session-view'
import { ICONS, statusOf } from '../../state/status'

export function StatusBadge({
  session,
  iconOnly = false,
}: {
  session: SessionView | undefined
  iconOnly?: boolean
}): ReactNode {
  const { tone, icon, word } = statusOf(session)
  return (
    <span className="status" data-tone={tone}>
      <svg viewBox="0 0 16 16" aria-hidden>
        <path d={ICONS[icon]} />
      </svg>
      <span className={iconOnly ? 'for-screen-readers' : undefined}>{word}</span>
    </span>
  )
}
