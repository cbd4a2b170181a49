import { randomUUID } from 'node:crypto'
import { type Ask, withAskpass } from '../../core/hosts/ssh/askpass'
import type { Installation } from '../../core/installation'
import type { HostId } from '../../shared/session'
import { requireTarget } from '../../shared/ssh-target'
import type { Client } from '../clients/client'
import type { Connections } from '../pty-manager/connections'

/**
 * The logins that the user asks for, which alone may put questions to them. A dialog that opened by itself
 * would take keys meant for a terminal, and send them to the host as a password.
 */
export class Logins {
  private readonly underWay = new Map<HostId, Promise<void>>()
  private readonly unanswered = new Map<string, (answer: string | null) => void>()

  constructor(
    private readonly installation: Installation,
    private readonly connections: Connections,
  ) {}

  /** Logs in to a host. ssh's questions go to the client that asked. */
  async connect(host: HostId, client: Client): Promise<void> {
    requireTarget(host)
    if (this.connections.get(host).isConnected) return
    if (!this.underWay.has(host))
      this.underWay.set(
        host,
        this.logIn(host, client).finally(() => this.underWay.delete(host)),
      )
    await this.underWay.get(host)
  }

  answer(id: string, answer: string | null): void {
    this.unanswered.get(id)?.(answer)
  }

  private async logIn(host: HostId, client: Client): Promise<void> {
    const { installation } = this
    const connection = this.connections.get(host)
    try {
      await withAskpass(installation, this.askFor(host, client), (questions) =>
        installation.connect(host, questions),
      )
    } catch (error) {
      connection.fail(error)
      throw error
    }
    await connection.connect()
  }

  private askFor(host: HostId, { events, closed }: Client): Ask {
    return (question, withdrawn) =>
      new Promise((resolve) => {
        if (closed.aborted) return resolve(null)
        const id = randomUUID()
        this.unanswered.set(id, resolve)
        AbortSignal.any([withdrawn, closed]).addEventListener('abort', () => {
          this.unanswered.delete(id)
          events.remote.onWithdrawn(id)
          resolve(null)
        })
        events.remote.onQuestion({ ...question, id, host })
      })
  }
}
