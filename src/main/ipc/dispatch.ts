import type { Log } from '../../core/diagnostics/log'
import type { Contract, HandlersOf } from '../../shared/bridge'
import type { Answer, Member } from '../../shared/bridge/declare'
import { messageOf } from '../../shared/errors'
import type { Notify } from '../clients/clients'

type Handler = (...args: unknown[]) => unknown

/** Answers one call or message. It never rejects. */
export type Dispatch = (channel: string, args: unknown) => Promise<Answer>

/** How the user is told that a one-way message failed. */
const FAILURE_TITLES: Record<string, string> = {
  'workspaces.save': 'The layout could not be saved',
  'terminal.write': 'What you typed was not sent',
  'terminal.view': 'The terminal could not be shown',
  'remote.answer': 'Your answer was not sent',
}

/** A handler runs only with arguments that the contract accepts. `notify` reaches the caller. */
export function dispatcher<C extends Contract>(
  contract: C,
  handlers: HandlersOf<C>,
  log: Log,
  notify: Notify,
): Dispatch {
  const routes = new Map<string, { member: Exclude<Member, { kind: 'event' }>; handler: Handler }>()
  for (const [area, members] of Object.entries(contract))
    for (const [name, member] of Object.entries(members))
      if (member.kind !== 'event')
        routes.set(`${area}.${name}`, {
          member,
          handler: (handlers as unknown as Record<string, Record<string, Handler>>)[area]![name]!,
        })
  return async (channel, args) => {
    const route = routes.get(channel)
    try {
      if (!route) throw new Error(`There is no call named ${channel}`)
      const parsed = route.member.arguments.safeParse(args)
      if (!parsed.success) {
        const { message, path } = parsed.error.issues[0]!
        const where = path.length > 1 ? ` (at ${path.slice(1).join('.')})` : ''
        throw new Error(`Bad argument to ${channel}: ${message}${where}`)
      }
      return { ok: true, value: await route.handler(...(parsed.data as unknown[])) }
    } catch (error) {
      const detail = messageOf(error)
      log.warn(channel, detail)
      // Nobody waits for the outcome of a message, so its failure has to be shown from here.
      if (route?.member.kind === 'message')
        notify({
          key: channel,
          tone: 'error',
          title: FAILURE_TITLES[channel] ?? 'Something did not work',
          detail,
        })
      return { ok: false, message: detail }
    }
  }
}
