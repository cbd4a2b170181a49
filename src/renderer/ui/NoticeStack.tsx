import { CircleAlert, Info, TriangleAlert, X } from 'lucide-react'
import type { ReactNode } from 'react'
import { IconButton } from './IconButton'
import { attempt, dismissNotice, type ShownNotice, useNotices } from './notices'

const ICONS = { info: Info, warning: TriangleAlert, error: CircleAlert }

function Toast({ notice }: { notice: ShownNotice }): ReactNode {
  const { tone, title, detail, action } = notice
  const Icon = ICONS[tone]
  const act = (): void => {
    dismissNotice(notice)
    attempt(`${action?.label} failed`, () => action?.run())
  }
  return (
    <div className="notice surface" data-tone={tone} role={tone === 'info' ? 'status' : 'alert'}>
      <Icon className="notice-icon" aria-hidden />
      <div className="notice-text">
        <strong>{title}</strong>
        {detail && <p>{detail}</p>}
        {action && (
          <button className="button" onClick={act}>
            {action.label}
          </button>
        )}
      </div>
      <IconButton icon={X} label="Dismiss" onClick={() => dismissNotice(notice)} />
    </div>
  )
}

export function NoticeStack(): ReactNode {
  const notices = useNotices((state) => state.notices)
  return (
    <div className="notices" aria-live="polite">
      {notices.map((notice) => (
        <Toast key={notice.key} notice={notice} />
      ))}
    </div>
  )
}
