import './phone.css'
import { type ReactNode, useEffect, useMemo } from 'react'
import type { TaskOutline } from '../../../shared/tasks'
import { useChanges, useNotes } from '../../nodes/review/follow-review'
import { Files, SendButton } from '../../nodes/review/LiveReview'
import { useSession } from '../../state/sessions'
import { useTask } from '../../state/tasks'
import { NoticeStack } from '../../ui/notices'
import { Overlays } from '../../ui/overlays'
import { LinkBanner } from '../devices/LinkBanner'
import { Home } from './Home'
import { usePage } from './pages'
import { PageBar } from './parts'
import { TerminalPage } from './TerminalPage'

function ReviewPage({ task: { id, name, host, worktree } }: { task: TaskOutline }): ReactNode {
  const place = useMemo(() => ({ host, folder: worktree }), [host, worktree])
  const { changes, problem } = useChanges(id, place)
  const notes = useNotes(place)
  return (
    <>
      <PageBar title={name}>
        <SendButton place={place} comments={notes.comments.length} />
      </PageBar>
      <main className="phone-review">
        {problem && (
          <p className="review-note problem" role="alert">
            {problem}
          </p>
        )}
        {changes && <Files id={id} place={place} changes={changes} notes={notes} />}
      </main>
    </>
  )
}

/** On iOS the keyboard covers the page and does not shrink it, so the page follows the part that can be seen. */
function followVisibleArea(): () => void {
  const { style } = document.documentElement
  const follow = (): void => {
    if (!visualViewport || visualViewport.scale > 1) return
    style.setProperty('--visible-height', `${visualViewport.height}px`)
    style.setProperty('--visible-top', `${visualViewport.offsetTop}px`)
  }
  const stopped = new AbortController()
  for (const event of ['resize', 'scroll']) visualViewport?.addEventListener(event, follow, stopped)
  document.documentElement.toggleAttribute('data-phone', true)
  return () => stopped.abort()
}

export function PhoneApp(): ReactNode {
  const { page } = usePage()
  const session = useSession(page.kind === 'terminal' ? page.id : '')
  const task = useTask(page.kind === 'review' ? page.id : null)
  useEffect(() => followVisibleArea(), [])
  return (
    <>
      {session ? (
        <TerminalPage key={session.id} session={session} />
      ) : task ? (
        <ReviewPage key={task.id} task={task} />
      ) : (
        <Home />
      )}
      <LinkBanner />
      <NoticeStack />
      <Overlays />
    </>
  )
}
