import type { LucideIcon } from 'lucide-react'
import type { ComponentProps, ReactNode } from 'react'

interface Props extends ComponentProps<'button'> {
  icon: LucideIcon
  label: string
}

export function IconButton({ icon: Icon, label, title = label, ...rest }: Props): ReactNode {
  return (
    <button type="button" className="icon-button" aria-label={label} title={title} {...rest}>
      <Icon aria-hidden />
    </button>
  )
}
