import { PlugZap, Unplug } from 'lucide-react'
import type { ReactNode } from 'react'
import { formatBytes } from '../../../shared/memory'
import { namePorts, type OnDemandSuggestion } from '../../../shared/on-demand'
import type { SessionView } from '../../../shared/session-view'
import { tundra } from '../../state/bridge'
import { useSession } from '../../state/sessions'
import { IconButton } from '../../ui/controls'
import { attempt } from '../../ui/notices'
import { usePolled } from '../../ui/use-polled'
import { askToStartOnDemand } from './commands'

const REFRESH_MS = 5000
const readSuggestions = (): Promise<OnDemandSuggestion[]> => tundra.onDemand.suggestions()

function Suggestion({ id, ports, memoryBytes }: OnDemandSuggestion): ReactNode {
  const session = useSession(id)
  if (!session || session.onDemand) return null
  return (
    <li>
      <PlugZap className="muted" aria-hidden />
      <span>
        “{session.name}” holds {formatBytes(memoryBytes)}, and nothing is connected to {namePorts(ports)}.
      </span>
      <button className="button" onClick={() => attempt('It was not marked', () => askToStartOnDemand(id))}>
        Start on demand…
      </button>
    </li>
  )
}

/** The large servers that nobody is using. */
export function OnDemandSuggestions(): ReactNode {
  const suggestions = usePolled(readSuggestions, REFRESH_MS, '') ?? []
  return (
    <ul className="suggestions" aria-label="Suggestions">
      {suggestions.map((suggestion) => (
        <Suggestion key={suggestion.id} {...suggestion} />
      ))}
    </ul>
  )
}

/** Takes the mark off, in the row of a session that has it. */
export function KeepRunningButton({ session: { id, onDemand } }: { session: SessionView }): ReactNode {
  const unmark = (): void => attempt('The mark was not removed', () => tundra.onDemand.unmark(id))
  return onDemand && <IconButton icon={Unplug} label="Keep server running" onClick={unmark} />
}
