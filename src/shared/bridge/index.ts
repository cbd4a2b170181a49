import { agents, attention } from './agents'
import { app, settings } from './app'
import type { Caller, Handler, Member, Raiser } from './declare'
import { sessionMemory } from './memory'
import { output } from './output'
import { remote } from './remote'
import { sessions, terminal } from './sessions'
import { workspaces } from './workspaces'

/** Everything that crosses between the renderer and main. Types, validation and the preload derive from it. */
const contract = {
  app,
  settings,
  sessions,
  terminal,
  sessionMemory,
  output,
  workspaces,
  remote,
  agents,
  attention,
}
type Contract = typeof contract

export type Bridge = { [Area in keyof Contract]: Caller<Contract[Area]> } & {
  /** The path of a file that was dropped on the window. */
  files: { pathOf(file: File): string }
}
export type Handlers = { [Area in keyof Contract]: Handler<Contract[Area]> }
export type Events = { [Area in keyof Contract]: Raiser<Contract[Area]> }

/** Builds an object of the contract's shape. The channel is `area.name`. */
export function mapContract<T>(
  build: (member: Member, area: string, name: string) => T,
): Record<string, Record<string, T>> {
  const mapArea = (area: string, members: Record<string, Member>): Record<string, T> =>
    Object.fromEntries(Object.entries(members).map(([name, member]) => [name, build(member, area, name)]))
  return Object.fromEntries(Object.entries(contract).map(([area, members]) => [area, mapArea(area, members)]))
}
