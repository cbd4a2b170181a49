import type { ReactNode } from 'react'
import { formatBytes, type MeasuredMemory } from '../../../shared/memory'

export function UsageBar({
  report: { host, app, sessions, orphans },
}: {
  report: MeasuredMemory
}): ReactNode {
  const inSessions = [...sessions, ...orphans].reduce((sum, { memoryBytes }) => sum + memoryBytes, 0)
  const parts = [
    { name: 'Tundra', bytes: app.memoryBytes },
    { name: 'Sessions', bytes: inSessions },
    {
      name: 'Everything else',
      bytes: Math.max(0, host.totalBytes - host.availableBytes - app.memoryBytes - inSessions),
    },
    { name: 'Available', bytes: host.availableBytes },
  ]
  return (
    <div className="usage">
      <div className="usage-bar" aria-hidden>
        {parts.map(({ name, bytes }, part) => (
          <span key={name} data-part={part} style={{ flexGrow: bytes / host.totalBytes }} />
        ))}
      </div>
      <ul>
        {parts.map(({ name, bytes }, part) => (
          <li key={name}>
            <span data-part={part} />
            <span className="muted">{name}</span> <span className="figure">{formatBytes(bytes)}</span>
          </li>
        ))}
      </ul>
    </div>
  )
}
