import {
  ArrowDown,
  ArrowLeft,
  ArrowRight,
  ArrowUp,
  CornerDownLeft,
  type LucideIcon,
  SendHorizontal,
} from 'lucide-react'
import { type ChangeEvent, type ReactNode, useState } from 'react'
import type { SessionView } from '../../../shared/session-view'
import { viewerOf } from '../../nodes/terminal/viewer'
import { tundra } from '../../state/bridge'
import { attempt } from '../../ui/notices'

const ARROWS: [string, LucideIcon, string][] = [
  ['Left', ArrowLeft, 'D'],
  ['Up', ArrowUp, 'A'],
  ['Down', ArrowDown, 'B'],
  ['Right', ArrowRight, 'C'],
]

/** What has been written for each terminal and not sent, for as long as the page is open. Never a password. */
const drafts = new Map<string, string>()

async function sendLine({ id, agent, runsShell }: SessionView, text: string): Promise<void> {
  if (text && runsShell && agent && ['done', 'working'].includes(agent.status))
    return tundra.agents.tell(id, text)
  if (text) await tundra.terminal.paste(id, text)
  await tundra.sessions.send(id, '\r')
}

/** A phone's keyboard corrects and reorders what it types, so text is written here and sent whole. */
export function Compose({ session }: { session: SessionView }): ReactNode {
  const { id, question } = session
  const [text, setText] = useState(drafts.get(id) ?? '')
  const [isCtrl, setCtrl] = useState(false)
  const [isSending, setSending] = useState(false)
  const write = (value: string): void => {
    setText(value)
    if (!question?.secret) drafts.set(id, value)
  }
  const press = (keys: string): void => {
    setCtrl(false)
    viewerOf(id)?.xterm.scrollToBottom()
    tundra.terminal.write(id, keys)
  }
  const arrow = (letter: string): void =>
    press(`\x1b${isCtrl ? '[1;5' : viewerOf(id)?.xterm.modes.applicationCursorKeysMode ? 'O' : '['}${letter}`)
  const onChange = ({
    target: { value, selectionStart },
  }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>): void => {
    const letter = value.length > text.length ? value.charAt((selectionStart ?? value.length) - 1) : ''
    if (isCtrl && /[a-z@[\\\]^_]/i.test(letter)) press(String.fromCharCode(letter.charCodeAt(0) & 0x1f))
    else write(value)
  }
  const send = (): void => {
    setSending(true)
    viewerOf(id)?.xterm.scrollToBottom()
    // The text stays in the box unless it has arrived.
    attempt('That was not sent', () =>
      sendLine(session, text)
        .then(() => write(''))
        .finally(() => setSending(false)),
    )
  }
  const field = {
    className: 'field',
    'aria-label': 'Text to send',
    value: text,
    onChange,
    readOnly: isSending,
    placeholder: isCtrl ? 'Type a letter' : session.agent ? 'Message' : 'Command',
    autoCapitalize: 'off',
    autoCorrect: session.agent ? 'on' : 'off',
    spellCheck: false,
  }
  return (
    <form
      className="phone-compose"
      onSubmit={(event) => {
        event.preventDefault()
        if (!isSending) send()
      }}
      // A tap on a button must not put the keyboard away.
      onMouseDown={(event) => (event.target as Element).closest('button') && event.preventDefault()}
    >
      <div className="phone-keys" role="toolbar" aria-label="Keys">
        <button type="button" onClick={() => press('\x1b')}>
          Esc
        </button>
        <button type="button" onClick={() => press('\t')}>
          Tab
        </button>
        <button type="button" aria-pressed={isCtrl} onClick={() => setCtrl(!isCtrl)}>
          Ctrl
        </button>
        <button type="button" aria-label="Ctrl-C" onClick={() => press('\x03')}>
          ^C
        </button>
        {ARROWS.map(([name, Icon, letter]) => (
          <button key={name} type="button" aria-label={name} onClick={() => arrow(letter)}>
            <Icon aria-hidden />
          </button>
        ))}
      </div>
      {question?.secret ? <input type="password" {...field} /> : <textarea rows={1} {...field} />}
      <button className="button primary" aria-label={text ? 'Send' : 'Enter'} disabled={isSending}>
        {text ? <SendHorizontal aria-hidden /> : <CornerDownLeft aria-hidden />}
      </button>
    </form>
  )
}
