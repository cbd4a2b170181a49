import { Power } from 'lucide-react'
import type { ReactNode } from 'react'
import { formatBytes, type MemoryUse } from '../../../shared/memory'
import { confirm } from '../../ui/confirm'
import { IconButton } from '../../ui/IconButton'
import { attempt } from '../../ui/notices'

export function EndButton({
  name,
  use,
  end,
}: {
  name: string
  use?: MemoryUse
  end: () => Promise<unknown>
}): ReactNode {
  const askThenEnd = async (): Promise<void> => {
    const detail = use
      ? `This ends all its processes, which hold ${formatBytes(use.memoryBytes)}:`
      : 'It has no process. It will be marked as finished.'
    const items = use?.processes.map(({ command }) => command)
    if (await confirm({ title: `End “${name}”?`, detail, items, action: 'End session' })) await end()
  }
  return (
    <IconButton
      icon={Power}
      label="End session"
      data-danger
      onClick={() => attempt('The session was not ended', askThenEnd)}
    />
  )
}
