import { randomUUID } from 'node:crypto'
import { type Ask, withAskpass } from '../../core/hosts/ssh/askpass'
import type { Installation } from '../../core/installation'
import type { Events } from '../../shared/bridge'
import type { HostId } from '../../shared/session'
import { requireTarget } from '../../shared/ssh-target'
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
    private readonly events: Events['remote'],
  ) {}

  async connect(host: HostId): Promise<void> {
    requireTarget(host)
    if (this.connections.get(host).isConnected) return
    if (!this.underWay.has(host))
      this.underWay.set(
        host,
        this.logIn(host).finally(() => this.underWay.delete(host)),
      )
    await this.underWay.get(host)
  }

  answer(id: string, answer: string | null): void {
    this.unanswered.get(id)?.(answer)
  }

  /** The page has gone, and its dialogs with it. */
  cancelAll(): void {
    for (const answer of this.unanswered.values()) answer(null)
  }

  private async logIn(host: HostId): Promise<void> {
    const { installation } = this
    const connection = this.connections.get(host)
    try {
      await withAskpass(installation, this.askFor(host), (questions) => installation.connect(host, questions))
    } catch (error) {
      connection.fail(error)
      throw error
    }
    await connection.connect()
  }

  private askFor(host: HostId): Ask {
    return (question, withdrawn) =>
      new Promise((resolve) => {
        const id = randomUUID()
        this.unanswered.set(id, resolve)
        withdrawn.addEventListener('abort', () => {
          this.unanswered.delete(id)
          this.events.onWithdrawn(id)
          resolve(null)
        })
        this.events.onQuestion({ ...question, id, host })
      })
  }
}
