import { OpenElsewhereError } from '../../core/agents/resume'
import type { Command } from '../../core/tmux/command'
import { colorsCommand } from '../../core/tmux/server'
import type { Handlers } from '../../shared/bridge'
import { messageOf } from '../../shared/errors'
import { logProblem } from '../app/log'
import type { Connection } from '../pty-manager/connection'
import { UnsentError } from '../pty-manager/input-router'
import { readPreviews } from '../pty-manager/previews'
import type { Services } from '../services'

export function terminalHandlers(services: Services): Handlers['terminal'] {
  const { installation, connections, monitor, viewers, input, presence, notify } = services
  let setColors: Command | null = null

  function applyColors({ server, isConnected }: Connection): void {
    if (setColors && isConnected) server?.run([setColors]).catch(logProblem)
  }
  connections.on('added', (_host, connection) => connection.on('connected', () => applyColors(connection)))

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
    setColors(colors) {
      setColors = colorsCommand(colors)
      connections.all().forEach(applyColors)
    },
  }
}
