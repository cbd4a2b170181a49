import { OpenElsewhereError } from '../../core/agents/resume'
import type { SessionMonitor } from '../../core/sessions/monitor'
import type { Handlers } from '../../shared/bridge'
import { messageOf } from '../../shared/errors'
import type { SessionId } from '../../shared/session'
import type { Client } from '../clients/client'
import type { Clients } from '../clients/clients'
import type { Connections } from '../pty-manager/connections'
import { type InputRouter, UnsentError } from '../pty-manager/input-router'
import type { Viewers } from '../pty-manager/viewers'

interface Parts {
  monitor: SessionMonitor
  clients: Clients
  connections: Connections
  viewers: Viewers
  input: InputRouter
}

export function terminalHandlers(
  { monitor, clients, connections, viewers, input }: Parts,
  client: Client,
): Handlers['terminal'] {
  function reportUnsent(id: SessionId, error: unknown): void {
    // Text that is handed back must reach the user even if its client has gone.
    const notify = client.closed.aborted ? clients.notify : client.events.app.onNotice
    const [title, detail] = ['What you typed was not sent', messageOf(error)]
    if (!(error instanceof UnsentError)) return notify({ key: 'input', tone: 'error', title, detail })
    const { cause, text } = error
    const other = cause instanceof OpenElsewhereError && monitor.get(cause.holder.session ?? '')
    if (other) {
      const offer = { kind: 'show-session', session: other.id } as const
      notify({
        key: `elsewhere ${id}`,
        tone: 'warning',
        title: `This conversation is open in ${other.summary.name}`,
        offer,
      })
    }
    if (text) notify({ key: `unsent ${id}`, tone: 'warning', title, detail, offer: { kind: 'copy', text } })
    else if (!other) notify({ key: 'input', tone: 'warning', title, detail })
  }

  return {
    view: (id, { hasContents }) => viewers.view(client, id, hasContents),
    forget: (id) => viewers.forget(client, id),
    acknowledge: (id, length) => viewers.acknowledge(client, id, length),
    write(id, text) {
      viewers.noteKey(id)
      return input.write(id, text).catch((error: unknown) => reportUnsent(id, error))
    },
    writeBinary: (id, text) => input.report(id, Buffer.from(text, 'latin1')),
    paste: (id, text) =>
      input.paste(id, text).catch((error: unknown) => {
        if (!(error instanceof UnsentError)) throw error
        reportUnsent(id, error)
      }),
    resize: (id, size) => viewers.resize(id, size),
    clearScrollback: (id) => viewers.clearScrollback(id),
    previews: (ids) => viewers.previews(ids),
    report: (report) => clients.report(client, report),
    // Programs get one answer, and while the window is open that is the window's.
    setColors: (colors) =>
      client.transport.browser && clients.withScreen().some(({ transport }) => !transport.browser)
        ? undefined
        : connections.setColors(colors),
  }
}
