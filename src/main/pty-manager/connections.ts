import { EventEmitter } from 'node:events'
import type { Installation } from '../../core/installation'
import type { HostId } from '../../shared/session'
import { Connection } from './connection'

/** One connection for each host in use. */
export class Connections extends EventEmitter<{ added: [host: HostId, connection: Connection] }> {
  private readonly byHost = new Map<HostId, Connection>()

  constructor(private readonly installation: Installation) {
    super()
  }

  get(host: HostId): Connection {
    const known = this.byHost.get(host)
    if (known) return known
    const connection = new Connection(async () => {
      await this.installation.connect(host)
      return this.installation.server(host)
    })
    this.byHost.set(host, connection)
    this.emit('added', host, connection)
    return connection
  }

  connectedHosts(): HostId[] {
    return [...this.byHost].filter(([, connection]) => connection.isConnected).map(([host]) => host)
  }

  close(): void {
    for (const connection of this.byHost.values()) connection.close()
    this.installation.disconnect()
  }
}
