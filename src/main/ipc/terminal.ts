import { OpenElsewhereError } from '../../core/agents/resume'
import type { Handlers } from '../../shared/bridge'
import { messageOf } from '../../shared/errors'
import type { HostId } from '../../shared/session'
import { logProblem } from '../app/log'
import { UnsentError } from '../pty-manager/input-router'
import { readPreviews } from '../pty-manager/previews'
import type { Services } from '../services'

export function terminalHandlers(services: Services): Handlers['terminal'] {
  const { installation, connections, monitor, viewers, input, presence, notify } = services
  let style: string | null = null

  async function applyColors(host: HostId): Promise<void> {
    if (style) await (await installation.server(host)).run([['set', '-gw', 'window-style', style]])
  }
  connections.on('added', (host, connection) =>
    connection.on('connected', () => void applyColors(host).catch(logProblem)),
  )

  function reportUnsent(error: unknown): void {
    const [title, detail] = ['What you typed was not sent', messageOf(error)]
    if (!(error instanceof UnsentError)) return notify({ key: 'input', tone: 'error', title, detail })
    const { cause, text } = error
    const other = cause instanceof OpenElsewhereError && monitor.get(cause.holder.session ?? '')
    if (other) {
      const offer = { kind: 'show-session', session: other.id } as const
      notify({ tone: 'warning', title: `This conversation is open in ${other.summary.name}`, offer })
    }
    // It has no key, so that a later notice does not take the text away.
    if (text) notify({ tone: 'warning', title, detail, offer: { kind: 'copy', text } })
    else if (!other) notify({ key: 'input', tone: 'warning', title, detail })
  }

  return {
    view: (id, { hasContents }) => viewers.view(id, hasContents),
    forget: (id) => viewers.forget(id),
    acknowledge: (id, length) => viewers.acknowledge(id, length),
    write(id, text) {
      viewers.hurry(id)
      return input.write(id, text).catch(reportUnsent)
    },
    writeBinary: (id, text) => input.report(id, Buffer.from(text, 'latin1')),
    paste: (id, text) =>
      input.paste(id, text).catch((error: unknown) => {
        if (!(error instanceof UnsentError)) throw error
        reportUnsent(error)
      }),
    resize: (id, size) => viewers.resize(id, size),
    previews: (ids) =>
      readPreviews(
        installation,
        ids.flatMap((id) => monitor.get(id) ?? []),
      ),
    report: (report) => presence.report(report),
    setColors({ foreground, background }) {
      style = `fg=${foreground},bg=${background}`
      return Promise.all(connections.connectedHosts().map(applyColors))
    },
  }
}
