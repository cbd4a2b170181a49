import type { Handlers } from '../../shared/bridge'
import { messageOf } from '../../shared/errors'
import type { HostId } from '../../shared/session'
import { logProblem } from '../app/log'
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

  return {
    view: (id, { hasContents }) => viewers.view(id, hasContents),
    forget: (id) => viewers.forget(id),
    acknowledge: (id, length) => viewers.acknowledge(id, length),
    write(id, text) {
      viewers.hurry(id)
      return input.write(id, text).catch((error: unknown) => {
        notify({
          key: 'input',
          tone: 'error',
          title: 'What you typed was not sent',
          detail: messageOf(error),
        })
      })
    },
    writeBinary: (id, text) => input.report(id, Buffer.from(text, 'latin1')),
    paste: (id, text) => input.paste(id, text),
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
