import type { LucideIcon } from 'lucide-react'
import type { ComponentProps, ReactNode } from 'react'
import { commandOf, runCommand, shortcutOf, useBindings } from '../state/commands'
import { IconButton } from '../ui/IconButton'

export function Shortcut({ id }: { id: string }): ReactNode {
  const keys = useBindings((bindings) => shortcutOf(id, bindings))
  return keys && <kbd>{keys}</kbd>
}

export function CommandButton({
  id,
  ...rest
}: { id: string; icon: LucideIcon } & ComponentProps<'button'>): ReactNode {
  const keys = useBindings((bindings) => shortcutOf(id, bindings))
  const label = commandOf(id)?.title.replace('…', '') ?? id
  return (
    <IconButton
      label={label}
      title={keys ? `${label} (${keys})` : label}
      onClick={() => runCommand(id)}
      {...rest}
    />
  )
}
