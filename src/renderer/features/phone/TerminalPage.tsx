import { Ellipsis } from 'lucide-react'
import { DropdownMenu } from 'radix-ui'
import { type ReactNode, useState } from 'react'
import { copiedText } from '../../../shared/copied-text'
import type { TerminalSize } from '../../../shared/session'
import { labelOf, type SessionView } from '../../../shared/session-view'
import { OutageBar, PauseBar, StatusBadge } from '../../nodes/terminal/SessionStatus'
import { obtainViewer } from '../../nodes/terminal/viewer'
import { useAttention } from '../../state/attention'
import { tundra } from '../../state/bridge'
import { isReadOnly } from '../../state/link'
import { describeLiveWork, sleepSessions } from '../../state/session-actions'
import { canPause, canWake, hasProcess } from '../../state/sessions'
import { IconButton } from '../../ui/controls'
import { attempt } from '../../ui/notices'
import { Dialog, showOverlay } from '../../ui/overlays'
import { confirm } from '../../ui/questions'
import { Compose } from './Compose'
import { Choices, PageBar } from './parts'
import { TouchScreen } from './TouchScreen'

/** The scrollback and the screen as plain text, which the phone can select and copy in its own way. */
function showText(id: string): void {
  const { buffer, cols } = obtainViewer(id).xterm
  const text = copiedText(buffer.active, { x: 0, y: 0 }, { x: cols, y: buffer.active.length - 1 }).trimEnd()
  showOverlay('text', (close) => (
    <Dialog title="Select text" className="wide tall" close={close}>
      <pre className="phone-text" tabIndex={0} ref={(element) => element?.scrollTo(0, element.scrollHeight)}>
        {text}
      </pre>
    </Dialog>
  ))
}

async function end(session: SessionView): Promise<void> {
  const items = await describeLiveWork([session.id], true)
  const detail = items.length > 0 ? 'Its output stays. This would be lost:' : 'Its output stays.'
  if (await confirm({ title: `End ${labelOf(session)}?`, detail, items, action: 'End' }))
    await tundra.sessionMemory.kill(session.id, session.host)
}

type Action = [title: string, applies: boolean, run: () => unknown]

export function TerminalPage({ session }: { session: SessionView }): ReactNode {
  const { id, state, paused, outage } = session
  const [fitting, setFitting] = useState<TerminalSize | null>(null)
  const [isActualSize, setActualSize] = useState(false)
  const item = useAttention(({ items }) => items.find((each) => each.id === id))
  const changing: Action[] = [
    [
      'Fit to this screen',
      fitting !== null && state !== 'exited' && !outage,
      () => tundra.terminal.resize(id, fitting!),
    ],
    ['Wake', canWake(session), () => tundra.sessions.wake(id)],
    ['Start again', state === 'exited', () => tundra.sessions.startAgain(id, null)],
    ['Pause', canPause(session), () => tundra.sessions.pause(id)],
    ['Resume', paused, () => tundra.sessions.resume(id)],
    ['Sleep', hasProcess(session), () => sleepSessions([id])],
    ['End…', state !== 'exited', () => end(session)],
  ]
  const actions: Action[] = [
    ['Select text', true, () => showText(id)],
    [isActualSize ? 'Show all of it' : 'Actual size', true, () => setActualSize(!isActualSize)],
    ...(isReadOnly() ? [] : changing),
  ]
  return (
    <>
      <PageBar title={labelOf(session)}>
        <StatusBadge session={session} />
        <DropdownMenu.Root modal={false}>
          <DropdownMenu.Trigger asChild>
            <IconButton icon={Ellipsis} label="Actions" />
          </DropdownMenu.Trigger>
          <DropdownMenu.Portal>
            <DropdownMenu.Content className="surface menu" align="end" collisionPadding={8}>
              {actions.map(
                ([title, applies, run]) =>
                  applies && (
                    <DropdownMenu.Item
                      key={title}
                      className="menu-item"
                      onSelect={() => setTimeout(() => attempt(`“${title.replace('…', '')}” failed`, run))}
                    >
                      {title}
                    </DropdownMenu.Item>
                  ),
              )}
            </DropdownMenu.Content>
          </DropdownMenu.Portal>
        </DropdownMenu.Root>
      </PageBar>
      <main className="phone-terminal">
        <TouchScreen
          onMeasured={setFitting}
          session={session}
          isActualSize={isActualSize}
          onLongPress={() => showText(id)}
        />
        {outage ? (
          <OutageBar host={session.host} outage={outage} />
        ) : (
          paused && <PauseBar session={session} />
        )}
      </main>
      {!isReadOnly() && state !== 'exited' && (
        <footer className="phone-foot">
          {item && <Choices item={item} />}
          <Compose session={session} />
        </footer>
      )}
    </>
  )
}
