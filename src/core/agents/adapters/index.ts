import { join } from 'node:path'
import type { AgentChoice } from '../../../shared/bridge/agents'
import type { HostId } from '../../../shared/session'
import type { CustomAgent } from '../../../shared/settings'
import type { Installation } from '../../installation'
import hook from '../scripts/hook.sh?raw'
import launch from '../scripts/launch.sh?raw'
import type { Adapter } from './adapter'
import { claude } from './claude'
import { codex } from './codex'
import { customAdapter, declaredAdapter } from './custom'
import { gemini } from './gemini'
import { opencode } from './opencode'

const BUILT_IN = [claude, codex, gemini, opencode]

const builtInAdapter = (program: string): Adapter | undefined =>
  BUILT_IN.find((adapter) => adapter.program === program)

export const isNamed = ({ program, otherNames }: Adapter, name: string): boolean =>
  name === program || (otherNames?.test(name) ?? false)

/** The known CLI that a process or a file of this name is. */
export const adapterNamed = (name: string): Adapter | undefined =>
  BUILT_IN.find((adapter) => isNamed(adapter, name))

export const adapterFor = (program: string): Adapter => builtInAdapter(program) ?? customAdapter(program)

export function allAdapters(custom: CustomAgent[]): Adapter[] {
  return [...BUILT_IN, ...custom.map(declaredAdapter).filter(({ program }) => !builtInAdapter(program))]
}

/** Files for the runtime folder, by their path in it. A shell wraps each command that has one in `programs`. */
export function agentScripts(custom: CustomAgent[]): Record<string, string> {
  const all: Record<string, string> = { 'launch.sh': launch, 'hook.sh': hook }
  for (const { program, script, files } of allAdapters(custom))
    Object.assign(all, files, { [`programs/${program}`]: `${script}\n` })
  return Object.fromEntries(Object.entries(all).map(([name, text]) => [`agents/${name}`, text]))
}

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
