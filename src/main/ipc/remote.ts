import type { Handlers } from '../../shared/bridge'
import type { Services } from '../services'

export function remoteHandlers({ installation, logins }: Services): Handlers['remote'] {
  return {
    hosts: () => installation.configuredHosts(),
    connect: (host) => logins.connect(host),
    answer: (id, answer) => logins.answer(id, answer),
  }
}
