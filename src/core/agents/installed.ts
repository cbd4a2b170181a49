import { join } from 'node:path'
import type { AgentChoice } from '../../shared/bridge/agents'
import type { HostId } from '../../shared/session'
import type { Installation } from '../installation'
import { allAdapters } from './adapters'

/** The agents that are on the PATH that a host's terminals start with. */
export async function installedAgents(installation: Installation, id: HostId): Promise<AgentChoice[]> {
  const { host } = await installation.server(id)
  const folders = (await host.environment()).PATH?.split(':').filter(Boolean) ?? []
  const adapters = allAdapters(installation.settings().customAgents)
  const files = await host.stat(
    adapters.flatMap(({ program }) => folders.map((folder) => join(folder, program))),
  )
  return adapters
    .filter(() => files.splice(0, folders.length).some((file) => file?.kind === 'file'))
    .map(({ program, title }) => ({ program, title }))
}
