import './attention.css'
import { Bell, Check, CircleHelp, type LucideIcon, X } from 'lucide-react'
import { DropdownMenu } from 'radix-ui'
import { type ReactNode, useEffect } from 'react'
import { type AttentionItem, isQuestion } from '../../../shared/bridge/agents'
import { afterMenu } from '../../canvas/keyboard-focus'
import { MenuEntries, SEPARATOR } from '../../canvas/MenuEntries'
import { useSession } from '../../state/sessions'
import { nameOf, type Tone } from '../../state/status'
import { followAttention, goToSession, useAttention } from './attention-store'

const LOOKS: Record<AttentionItem['kind'], [LucideIcon, Tone]> = {
  'agent-asks': [CircleHelp, 'waiting'],
  'program-asks': [CircleHelp, 'waiting'],
  'agent-done': [Check, 'muted'],
  finished: [Check, 'muted'],
  failed: [X, 'failed'],
  bell: [Bell, 'muted'],
}

function Entry({ item: { id, kind, text } }: { item: AttentionItem }): ReactNode {
  const [Icon, tone] = LOOKS[kind]
  return (
    <DropdownMenu.Item className="menu-item attention-item" onSelect={() => goToSession(id)}>
      <Icon aria-hidden style={{ color: `var(--${tone})` }} />
      <span className="clipped">{nameOf(useSession(id))}</span>
      <span className="clipped muted grow">{text}</span>
    </DropdownMenu.Item>
  )
}

/** In the top bar while anything needs the user. */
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
          onCloseAutoFocus={afterMenu}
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
