import { formatBytes } from '../../../shared/memory'
import { tundra } from '../../state/bridge'
import { ACTION_WORDS } from '../../state/memory'
import { confirm } from '../../ui/confirm'
import { showNotice } from '../../ui/notices'

/** Previews the steps that are safe now, and takes them if the user agrees. */
export async function freeMemoryNow(): Promise<void> {
  const steps = await tundra.sessionMemory.planFreeing()
  if (steps.length === 0) {
    return showNotice({
      tone: 'info',
      title: 'Nothing can be freed safely',
      detail: 'Every session is on screen, at work or already asleep.',
    })
  }
  const isAgreed = await confirm({
    title: `Free about ${formatBytes(steps.reduce((sum, { gainBytes }) => sum + gainBytes, 0))}?`,
    detail: 'No live work is ended, and every terminal comes back as it was.',
    items: steps.map(
      ({ action, name, gainBytes }) => `${ACTION_WORDS[action].plan} ${name} (${formatBytes(gainBytes)})`,
    ),
    action: 'Free memory',
    isSafe: true,
  })
  if (!isAgreed) return
  const freed = await tundra.sessionMemory.free(steps.map(({ id }) => id))
  showNotice({ tone: 'info', title: `Freed ${formatBytes(freed)}` })
}
