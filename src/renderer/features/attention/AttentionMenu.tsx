import './attention.css'
import { Bell, Check, CircleHelp, type LucideIcon, MessageSquare, Pause, X } from 'lucide-react'
import { DropdownMenu } from 'radix-ui'
import type { ReactNode } from 'react'
import { type AttentionItem, isQuestion } from '../../../shared/bridge/agents'
import { messageOf } from '../../../shared/errors'
import type { SessionId } from '../../../shared/session'
import { labelOf } from '../../../shared/session-view'
import { restoreKeyboardAfterMenu } from '../../canvas/keyboard'
import { MenuEntries, SEPARATOR } from '../../canvas/menus'
import { showSession } from '../../nodes/terminal/lifecycle'
import { answerWith, useAttention } from '../../state/attention'
import { tundra } from '../../state/bridge'
import { useLayout } from '../../state/layout'
import { isReadOnly } from '../../state/link'
import { useSelection } from '../../state/selection'
import { sessionOf, type Tone, useSession } from '../../state/sessions'
import { useTask } from '../../state/tasks'
import { showNotice } from '../../ui/notices'
import { askText } from '../../ui/questions'

const LONGEST_REPLY = 4000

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

/** Keeps the list in step with the service. */
export function followAttention(): void {
  const take = (items: AttentionItem[]): void => useAttention.setState({ items })
  tundra.attention.onChanged(take)
  tundra.attention.onOpen(goToSession)
  void tundra.attention.list().then(take)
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

/** A reply that is refused is offered again, so that it is not lost. */
async function reply(item: AttentionItem, initial = ''): Promise<void> {
  const { id, kind } = item
  const session = sessionOf(id)
  const text = await askText({
    title: `Reply to ${labelOf(session)}`,
    label: 'Your reply',
    action: 'Send',
    initial,
    longest: LONGEST_REPLY,
  })
  if (text === null) return
  await (
    kind === 'program-asks' ? tundra.sessions.send(id, `${text}\r`) : tundra.agents.tell(id, text)
  ).catch((error: unknown) => {
    const action = { label: 'Try again', run: () => reply(item, text) }
    showNotice({ tone: 'error', title: 'The reply was not sent', detail: messageOf(error), action })
  })
}

function Entry({ item }: { item: AttentionItem }): ReactNode {
  const { id, kind, text, dialog } = item
  const [Icon, tone] = LOOKS[kind]
  const session = useSession(id)
  const task = useTask(session?.task)
  const workspace = useLayout(({ nodes, workspaces }) =>
    task || Object.keys(workspaces).length > 1 ? workspaces[nodes[id]?.workspace ?? '']?.name : undefined,
  )
  // A password is typed where it is not shown.
  const takesReply = kind === 'agent-done' || (kind === 'program-asks' && session?.question?.secret === false)
  return (
    <DropdownMenu.Group className="attention-entry">
      <DropdownMenu.Item className="menu-item attention-item" onSelect={() => goToSession(id)}>
        <Icon aria-hidden style={{ color: `var(--${tone})` }} />
        <span className="clipped">{labelOf(session)}</span>
        <span className="clipped muted attention-place">
          {[task?.name, workspace].filter(Boolean).join(' · ')}
        </span>
        {dialog ? (
          <code className="attention-question">{dialog.lines.join('\n')}</code>
        ) : (
          <span className="attention-text muted" title={text}>
            {text}
          </span>
        )}
      </DropdownMenu.Item>
      {!isReadOnly() && (
        <div className="attention-answers">
          {dialog?.choices.map((choice, at) => (
            <DropdownMenu.Item
              key={at}
              className="button"
              title={choice}
              onSelect={() => answerWith(item, at)}
            >
              <span className="clipped">{choice}</span>
            </DropdownMenu.Item>
          ))}
          {takesReply && (
            // The question opens once the menu has closed, because the menu keeps the keyboard until then.
            <DropdownMenu.Item className="button" onSelect={() => setTimeout(() => void reply(item))}>
              Reply…
            </DropdownMenu.Item>
          )}
        </div>
      )}
    </DropdownMenu.Group>
  )
}

/** The menu that is in the top bar while any terminal needs the user. */
export function AttentionMenu(): ReactNode {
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
