import type { CustomAgent } from '../../../shared/settings'
import type { Adapter } from '../adapter'
import hook from '../scripts/hook.sh?raw'
import launch from '../scripts/launch.sh?raw'
import { claude } from './claude'
import { codex } from './codex'
import { customAdapter, declaredAdapter } from './custom'
import { gemini } from './gemini'
import { opencode } from './opencode'

const BUILT_IN = [claude, codex, gemini, opencode]

export const builtInAdapter = (program: string): Adapter | undefined =>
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
