import type { ContextMenu, DropdownMenu } from 'radix-ui'
import type { ReactNode } from 'react'
import { applies, commandOf, runCommand } from '../state/commands'
import type { Point } from '../state/geometry'
import { Shortcut } from './CommandButton'

export const SEPARATOR = '-'

interface Props {
  parts: typeof ContextMenu | typeof DropdownMenu
  /** Command ids and separators. */
  entries: string[]
  at?: Point
}

export function MenuEntries({ parts: { Item, Separator }, entries, at }: Props): ReactNode {
  return entries.map((id, index) => {
    if (id === SEPARATOR) return <Separator key={index} className="menu-separator" />
    const command = commandOf(id)
    if (!command || !applies(command)) return null
    // After the menu has closed, since it holds on to the keyboard until then.
    const run = (): void => void setTimeout(() => runCommand(id, at))
    return (
      <Item key={id} className="menu-item" textValue={command.title} onSelect={run}>
        <span className="grow">{command.title}</span>
        <Shortcut id={id} />
      </Item>
    )
  })
}
