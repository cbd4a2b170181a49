import { create } from 'zustand'
import type { SessionId } from '../../../shared/session'
import type { TaskId } from '../../../shared/tasks'

export type Page = { kind: 'home' } | { kind: 'terminal'; id: SessionId } | { kind: 'review'; id: TaskId }

const HOME: Page = { kind: 'home' }

/** Each page is an entry in the browser's history, so the phone's own way of going back works. */
export const usePage = create<{ page: Page }>(() => ({ page: HOME }))

export function goTo(page: Page): void {
  history.pushState(page, '')
  usePage.setState({ page })
}

addEventListener('popstate', ({ state }) => usePage.setState({ page: (state as Page | null) ?? HOME }))
