import './attention.css'
import { Bell, Check, CircleHelp, type LucideIcon, MessageSquare, Pause, X } from 'lucide-react'
import { DropdownMenu } from 'radix-ui'
import { type ReactNode, useEffect } from 'react'
import { create } from 'zustand'
import { type AttentionItem, isQuestion } from '../../../shared/bridge/agents'
import type { SessionId } from '../../../shared/session'
import { labelOf } from '../../../shared/session-view'
import { restoreKeyboardAfterMenu } from '../../canvas/keyboard'
import { MenuEntries, SEPARATOR } from '../../canvas/menus'
import { showSession } from '../../nodes/terminal/lifecycle'
import { tundra } from '../../state/bridge'
import { useSelection } from '../../state/selection'
import { sessionOf, type Tone, useSession } from '../../state/sessions'

export const useAttention = create<{ items: AttentionItem[] }>(() => ({ items: [] }))

function goToSession(id: SessionId): void {
  const session = sessionOf(id)
  if (session) showSession(session)
}

/** Goes to the item after the focused terminal's, so that the user can skip a question. */
export function goToNextItem(): void {
  const { items } = useAttention.getState()
  const next = items[(items.findIndex(({ id }) => id === useSelection.getState().focused) + 1) % items.length]
  if (next) goToSession(next.id)
}

/** Keeps the list in step with the main process. Returns the function that stops that. */
function followAttention(): () => void {
  const take = (items: AttentionItem[]): void => useAttention.setState({ items })
  const stops = [tundra.attention.onChanged(take), tundra.attention.onOpen(goToSession)]
  void tundra.attention.list().then(take)
  return () => stops.forEach((stop) => stop())
}

const LOOKS: Record<AttentionItem['kind'], [LucideIcon, Tone]> = {
  'agent-asks': [CircleHelp, 'waiting'],
  'program-asks': [CircleHelp, 'waiting'],
  paused: [Pause, 'waiting'],
  'agent-done': [Check, 'muted'],
  finished: [Check, 'muted'],
  failed: [X, 'failed'],
  bell: [Bell, 'muted'],
  message: [MessageSquare, 'muted'],
}

function Entry({ item: { id, kind, text } }: { item: AttentionItem }): ReactNode {
  const [Icon, tone] = LOOKS[kind]
  return (
    <DropdownMenu.Item className="menu-item attention-item" onSelect={() => goToSession(id)}>
      <Icon aria-hidden style={{ color: `var(--${tone})` }} />
      <span className="clipped">{labelOf(useSession(id))}</span>
      <span className="attention-text muted grow" title={text}>
        {text}
      </span>
    </DropdownMenu.Item>
  )
}

/** The menu that is in the top bar while any terminal needs the user. */
export function AttentionMenu(): ReactNode {
  useEffect(() => followAttention(), [])
  const { items } = useAttention()
  if (items.length === 0) return null
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger
        className="bar-button attention-button"
        data-asks={items.some(isQuestion) || undefined}
      >
        <Bell aria-hidden /> {items.length} {items.length === 1 ? 'needs' : 'need'} you
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          className="surface menu attention-menu"
          align="end"
          sideOffset={6}
          onCloseAutoFocus={restoreKeyboardAfterMenu}
        >
          {items.map((item) => (
            <Entry key={item.id} item={item} />
          ))}
          <MenuEntries parts={DropdownMenu} entries={[SEPARATOR, 'nextAttention', 'clearAttention']} />
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  )
}
