import { requireInputFits } from '../../../shared/limits'
import type { SessionId } from '../../../shared/session'
import { isTerminalReport } from '../../../shared/terminal-reports'
import { tundra } from '../../state/bridge'
import { useSelection } from '../../state/selection'
import { attempt } from '../../ui/notices'

/** The terminals that get what is typed into this one. */
export function recipients(id: SessionId): SessionId[] {
  const { broadcast } = useSelection.getState()
  return broadcast.includes(id) ? broadcast : [id]
}

export function typeInto(id: SessionId, keys: string): void {
  for (const recipient of isTerminalReport(keys) ? [id] : recipients(id))
    tundra.terminal.write(recipient, keys)
}

export function pasteInto(id: SessionId, text: string): void {
  attempt('The text was not pasted', () => {
    requireInputFits(text)
    return Promise.all(recipients(id).map((recipient) => tundra.terminal.paste(recipient, text)))
  })
}

const NAMED_KEYS: Record<string, string> = { Enter: '\r', Tab: '\t', Backspace: '\x7f' }

/**
 * Catches what is typed while a terminal is being created, which would otherwise go to the one before.
 * The returned function stops that, and gives the text.
 */
export function holdTyping(): () => string {
  let held = ''
  const hold = (event: KeyboardEvent): void => {
    const text = NAMED_KEYS[event.key] ?? (event.key.length === 1 ? event.key : '')
    if (!text || event.ctrlKey || event.metaKey) return
    event.preventDefault()
    event.stopImmediatePropagation()
    held += text
  }
  // Dictation and on-screen keyboards insert text without a key.
  const holdInserted = (event: InputEvent): void => {
    if (event.inputType !== 'insertText') return
    event.preventDefault()
    held += event.data ?? ''
  }
  addEventListener('keydown', hold, true)
  addEventListener('beforeinput', holdInserted, true)
  return () => {
    removeEventListener('keydown', hold, true)
    removeEventListener('beforeinput', holdInserted, true)
    return held
  }
}
