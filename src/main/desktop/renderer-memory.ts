import { setTimeout } from 'node:timers/promises'
import type { WebContents } from 'electron'
import type { Host } from '../../core/hosts/host'
import { measureProcesses } from '../../core/memory/process-memory'
import type { ViewerMemory } from '../clients/client'

/** V8 hands freed pages back to the system a moment after a collection. */
const RETURN_MS = 250
const HUNG_PAGE_MS = 2000

export function rendererMemory(contents: WebContents, host: Host): ViewerMemory {
  const measure = async (): Promise<number | null> => {
    if (contents.isDestroyed()) return null
    const pid = contents.getOSProcessId()
    return (await measureProcesses(host, [pid]).catch(() => null))?.get(pid)?.memoryBytes ?? null
  }
  return {
    measure,
    async collect() {
      if (contents.isDestroyed()) return null
      const collected = contents.executeJavaScript(
        "gc({ type: 'major', execution: 'async', flavor: 'last-resort' })",
      )
      await Promise.race([collected.catch(() => {}), setTimeout(HUNG_PAGE_MS)])
      await setTimeout(RETURN_MS)
      return measure()
    },
  }
}
