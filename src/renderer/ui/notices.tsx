import { CircleAlert, Info, TriangleAlert, X } from 'lucide-react'
import type { ReactNode } from 'react'
import { create } from 'zustand'
import { messageOf } from '../../shared/errors'
import type { Notice } from '../../shared/notice'
import { IconButton } from './controls'

interface NoticeAction {
  label: string
  run(): unknown
}

export interface ShownNotice extends Omit<Notice, 'offer'> {
  key: string
  action?: NoticeAction
  /** Its button comes after that of `action`. */
  otherAction?: NoticeAction
  /** For information that the user was not looking out for. */
  staysLonger?: boolean
}

const INFO_MS = { usual: 4000, longer: 20_000 }

export const useNotices = create<{ notices: ShownNotice[] }>(() => ({ notices: [] }))

function dismissNotice(notice: ShownNotice): void {
  useNotices.setState(({ notices }) => ({ notices: notices.filter((shown) => shown !== notice) }))
}

/** Takes back the notice with this key, once its cause has gone. */
export function withdrawNotice(key: string): void {
  if (!useNotices.getState().notices.some((shown) => shown.key === key)) return
  useNotices.setState(({ notices }) => ({ notices: notices.filter((shown) => shown.key !== key) }))
}

/** Warnings and errors stay until they are dismissed. */
export function showNotice(notice: Omit<ShownNotice, 'key'> & { key?: string }): void {
  const shown = { ...notice, key: notice.key ?? notice.title + notice.detail }
  useNotices.setState(({ notices }) => ({
    notices: [...notices.filter(({ key }) => key !== shown.key), shown],
  }))
  if (notice.tone === 'info')
    setTimeout(() => dismissNotice(shown), INFO_MS[notice.staysLonger ? 'longer' : 'usual'])
}

/** Runs something that the user asked for, and tells them if it fails. */
export function attempt(failure: string, work: () => unknown): void {
  void (async () => work())().catch((error: unknown) =>
    showNotice({ tone: 'error', title: failure, detail: messageOf(error) }),
  )
}

const ICONS = { info: Info, warning: TriangleAlert, error: CircleAlert }

function Toast({ notice }: { notice: ShownNotice }): ReactNode {
  const { tone, title, detail, action, otherAction } = notice
  const Icon = ICONS[tone]
  const act = (chosen: NoticeAction): void => {
    dismissNotice(notice)
    attempt(`${chosen.label} failed`, () => chosen.run())
  }
  return (
    <div className="notice surface" data-tone={tone} role={tone === 'info' ? 'status' : 'alert'}>
      <Icon className="notice-icon" aria-hidden />
      <div className="notice-text">
        <strong>{title}</strong>
        {detail && <p>{detail}</p>}
        {action && (
          <div className="notice-actions">
            {[action, otherAction].map(
              (each) =>
                each && (
                  <button key={each.label} className="button" onClick={() => act(each)}>
                    {each.label}
                  </button>
                ),
            )}
          </div>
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
