import { ChevronLeft } from 'lucide-react'
import type { ReactNode } from 'react'
import type { AttentionItem } from '../../../shared/bridge/agents'
import { answerWith } from '../../state/attention'
import { isReadOnly } from '../../state/link'
import { IconButton } from '../../ui/controls'

/** The top of a page that was opened from another. */
export function PageBar({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <header className="phone-bar">
      <IconButton icon={ChevronLeft} label="Back" onClick={() => history.back()} />
      <h1 className="clipped grow">{title}</h1>
      {children}
    </header>
  )
}

/** A button for each choice in an agent's question. */
export function Choices({ item }: { item: AttentionItem }): ReactNode {
  if (isReadOnly() || !item.dialog) return null
  return (
    <div className="phone-choices">
      {item.dialog.choices.map((choice, at) => (
        <button key={at} className="button" onClick={() => answerWith(item, at)}>
          {choice}
        </button>
      ))}
    </div>
  )
}
