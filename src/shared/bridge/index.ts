import { agents, attention } from './agents'
import { app, settings } from './app'
import { captions } from './captions'
import type { Caller, Handler, Member, Raiser } from './declare'
import { desktopContract } from './desktop'
import { devices } from './devices'
import { attachments, links } from './links'
import { sessionMemory } from './memory'
import { onDemand } from './on-demand'
import { output } from './output'
import { remote } from './remote'
import { sessions, terminal } from './sessions'
import { reviews, tasks } from './tasks'
import { workspaces } from './workspaces'

/** What the service offers every client, over any transport. Types, validation and the preload derive from it. */
export const serviceContract = {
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
  captions,
  onDemand,
  links,
  attachments,
  tasks,
  reviews,
  devices,
}

export type Contract = Record<string, Record<string, Member>>
export type CallersOf<C> = { [Area in keyof C]: Caller<C[Area]> }
export type HandlersOf<C> = { [Area in keyof C]: Handler<C[Area]> }
export type EventsOf<C> = { [Area in keyof C]: Raiser<C[Area]> }

export type ServiceCalls = CallersOf<typeof serviceContract>
export type Handlers = HandlersOf<typeof serviceContract>
export type Events = EventsOf<typeof serviceContract>

/** `window.tundra`. */
export type Bridge = ServiceCalls &
  CallersOf<typeof desktopContract> & {
    /** The path of a file that was dropped on the window. */
    files: { pathOf(file: File): string }
  }

/** Builds an object with the members of these contracts, by area. A member's channel is `area.name`. */
export function mapContracts<T>(
  contracts: Contract[],
  build: (member: Member, channel: string) => T,
): Record<string, Record<string, T>> {
  const areas: Record<string, Record<string, T>> = {}
  for (const [area, members] of contracts.flatMap((contract) => Object.entries(contract)))
    for (const [name, member] of Object.entries(members))
      (areas[area] ??= {})[name] = build(member, `${area}.${name}`)
  return areas
}

/** The functions that raise a contract's events, through `send`. */
export function eventsOf<C extends Contract>(
  contract: C,
  send: (channel: string, payload: unknown) => void,
): EventsOf<C> {
  return mapContracts(
    [contract],
    (_member, channel) => (payload: unknown) => send(channel, payload),
  ) as EventsOf<C>
}
