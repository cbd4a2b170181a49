import { RotateCcw } from 'lucide-react'
import { type KeyboardEvent, type ReactNode, useState } from 'react'
import { MENUS } from '../../../shared/bridge/desktop'
import { CANVAS_KEYS } from '../../canvas/keyboard'
import { REVIEW_KEYS } from '../../nodes/review/LiveReview'
import { isMac, tundra } from '../../state/bridge'
import {
  allSections,
  type Command,
  commandOf,
  isOffered,
  shortcutOf,
  useBindings,
} from '../../state/commands'
import { useGlobalSettings } from '../../state/settings'
import { chordOf, display, parseChord, spell } from '../../state/shortcuts'
import { IconButton } from '../../ui/controls'
import { attempt } from '../../ui/notices'
import { Dialog, type OverlayProps } from '../../ui/overlays'

const PLAIN_KEYS = [
  ['the canvas', CANVAS_KEYS],
  ['a review', REVIEW_KEYS],
] as const

/** `undefined` restores the default. */
function rebind(id: string, keys: string | null | undefined): void {
  const { [id]: _old, ...others } = useGlobalSettings.getState().shortcuts
  attempt('The shortcut was not saved', () =>
    tundra.settings.set('shortcuts', keys === undefined ? others : { ...others, [id]: keys }),
  )
}

function Row({ command: { id, title } }: { command: Command }): ReactNode {
  const keys = useBindings((bindings) => shortcutOf(id, bindings))
  const isChanged = useGlobalSettings(({ shortcuts }) => id in shortcuts)
  const [isListening, setListening] = useState(false)
  const [problem, setProblem] = useState('')

  const listen = (event: KeyboardEvent): void => {
    if (!isListening || ['Control', 'Shift', 'Alt', 'Meta', 'Tab'].includes(event.key)) return
    event.preventDefault()
    const pressed = spell(chordOf(event))
    const chord = parseChord(pressed, isMac)
    const holder = commandOf(useBindings.getState().commands.get(pressed) ?? '')
    if (pressed === 'Backspace') rebind(id, null)
    else if (!chord)
      return setProblem(`Hold ${isMac ? 'Cmd' : 'Ctrl'} or Alt too. Backspace removes the shortcut.`)
    else if (holder && holder.id !== id)
      return setProblem(`${display(chord, isMac)} is taken by “${holder.title}”.`)
    else rebind(id, pressed)
    stop()
  }
  const stop = (): void => {
    setListening(false)
    setProblem('')
  }

  return (
    <li>
      <span className="grow clipped">{title}</span>
      {isChanged && (
        <IconButton
          icon={RotateCcw}
          label={`Restore the shortcut of ${title}`}
          onClick={() => rebind(id, undefined)}
        />
      )}
      <button
        className="shortcut-button"
        aria-label={`Shortcut of ${title}: ${keys ?? 'none'}`}
        onClick={() => setListening(true)}
        onKeyDown={listen}
        onBlur={stop}
      >
        {isListening ? 'Press keys…' : keys ? <kbd>{keys}</kbd> : 'None'}
      </button>
      {problem && (
        <p className="problem" role="alert">
          {problem}
        </p>
      )}
    </li>
  )
}

export function ShortcutSheet({ close }: OverlayProps): ReactNode {
  return (
    <Dialog
      title="Keyboard shortcuts"
      className="wide"
      header={<span className="muted">Click a shortcut to change it</span>}
      close={close}
    >
      <div className="dialog-body">
        <div className="shortcut-sheet">
          {MENUS.map((menu) => (
            <section key={menu}>
              <h3>{menu}</h3>
              <ul>
                {allSections()
                  .flatMap((section) => (section.menu === menu ? section.commands.filter(isOffered) : []))
                  .map((command) => (
                    <Row key={command.id} command={command} />
                  ))}
              </ul>
            </section>
          ))}
          {PLAIN_KEYS.map(([holder, all]) => (
            <section key={holder}>
              <h3>While {holder} has the keyboard</h3>
              <ul>
                {all.map(([title, keys]) => (
                  <li key={keys}>
                    <span className="grow">{title}</span>
                    <kbd>{keys}</kbd>
                  </li>
                ))}
              </ul>
            </section>
          ))}
        </div>
      </div>
    </Dialog>
  )
}
