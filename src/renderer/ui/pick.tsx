import { Command } from 'cmdk'
import { type ReactNode, useEffect, useState } from 'react'
import { askOverlay, Dialog } from './overlays'

export interface Choice<T> {
  value: T
  title: string
  group?: string
  icon?: ReactNode
  detail?: string
  /** Shown at the right, such as a shortcut. */
  hint?: ReactNode
  /** Searched, like the title and the detail, but not shown. */
  keywords?: string
}

interface Picking<T> {
  title: string
  placeholder: string
  choices: Choice<T>[]
  /** The same choices in the same order, and perhaps more after them, each time that further details have been read. */
  detailed?: Promise<Choice<T>[]>[]
  /** The text that is shown in place of the list if there are no choices. */
  whenNone?: string
  /** Offers what the user typed as a choice of its own. */
  fromText?: (text: string) => Choice<T>
  /** Shows what the highlighted choice would do. The canvas is then not dimmed. */
  preview?: (value: T) => void
}

const MOST_SHOWN = 100

/** Every word must occur. Titles that start with the text come first, then titles that hold it. */
function matching<T>(choices: Choice<T>[], text: string): Choice<T>[] {
  const query = text.trim().toLowerCase()
  const words = query.split(/\s+/)
  const rank = ({ title }: Choice<T>): number =>
    title.toLowerCase().startsWith(query) ? 0 : title.toLowerCase().includes(query) ? 1 : 2
  return choices
    .filter(({ title, detail = '', keywords = '' }) =>
      words.every((word) => `${title} ${detail} ${keywords}`.toLowerCase().includes(word)),
    )
    .sort((a, b) => rank(a) - rank(b))
}

function Picker<T>({
  title,
  placeholder,
  choices: first,
  detailed,
  whenNone,
  fromText,
  preview,
  answer,
}: Picking<T> & { answer: (value: T | null) => void }): ReactNode {
  const [text, setText] = useState('')
  const [choices, setChoices] = useState(first)
  useEffect(() => detailed?.forEach((later) => void later.then(setChoices)), [detailed])
  const found = [...matching(choices, text), ...(fromText && text.trim() ? [fromText(text.trim())] : [])]
  const groups = [...new Set(found.map(({ group }) => group))]
  const [highlighted, setHighlighted] = useState('')
  const previewed = highlighted === '' ? undefined : choices[Number(highlighted)]
  useEffect(() => previewed && preview?.(previewed.value), [previewed, preview])
  return (
    <Dialog
      title={title}
      className={preview ? 'picker previewing' : 'picker'}
      header="hidden"
      close={() => answer(null)}
    >
      <Command
        label={title}
        shouldFilter={false}
        loop
        vimBindings={false}
        {...(preview && { value: highlighted, onValueChange: setHighlighted })}
      >
        <Command.Input autoFocus placeholder={placeholder} value={text} onValueChange={setText} />
        {found.length === 0 && (
          <p className="picker-empty" role="status">
            {(choices.length === 0 && whenNone) || 'Nothing matches.'}
          </p>
        )}
        <Command.List hidden={found.length === 0}>
          {groups.map((group) => (
            <Command.Group key={group ?? ''} heading={group}>
              {found
                .filter((choice) => choice.group === group)
                .slice(0, MOST_SHOWN)
                .map((choice) => {
                  const key = String(choices.indexOf(choice))
                  return (
                    <Command.Item
                      key={key}
                      value={key}
                      className="menu-item"
                      onSelect={() => answer(choice.value)}
                    >
                      {choice.icon}
                      <span className="clipped">{choice.title}</span>
                      <span className="clipped muted grow">{choice.detail}</span>
                      {choice.hint}
                    </Command.Item>
                  )
                })}
            </Command.Group>
          ))}
        </Command.List>
      </Command>
    </Dialog>
  )
}

/** Lets the user choose from a searchable list. `null` if they cancel. */
export function pick<T>(picking: Picking<T>): Promise<T | null> {
  return askOverlay((answer) => <Picker {...picking} answer={answer} />)
}
