import { EventEmitter } from 'node:events'
import type { Installation } from '../../core/installation'
import type { TmuxServer } from '../../core/tmux/server'
import { type HostId, LOCAL_HOST } from '../../shared/session'
import { Connection } from './connection'

/** One connection for each host in use, and one for each earlier server that still has terminals. */
export class Connections extends EventEmitter<{ added: [host: HostId, connection: Connection] }> {
  private readonly byHost = new Map<HostId, Connection>()
  private readonly earlier = new Map<TmuxServer, Connection>()

  constructor(private readonly installation: Installation) {
    super()
  }

  /** The connection to the host's current server. */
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

  of(server: TmuxServer): Connection {
    return this.earlier.get(server) ?? this.get(server.host.id)
  }

  all(): Connection[] {
    return [...this.byHost.values(), ...this.earlier.values()]
  }

  /** Stays connected to exactly these earlier servers of this machine. True if that left one. */
  followEarlier(servers: TmuxServer[]): boolean {
    for (const server of servers.filter((each) => !this.earlier.has(each))) {
      const connection = new Connection(async () => server)
      this.earlier.set(server, connection)
      this.emit('added', LOCAL_HOST, connection)
      connection.keepConnected(true)
    }
    const left = [...this.earlier].filter(([server]) => !servers.includes(server))
    for (const [server, connection] of left) {
      this.earlier.delete(server)
      connection.close()
      connection.emit('abandoned')
    }
    return left.length > 0
  }

  connectedHosts(): HostId[] {
    return [...this.byHost].filter(([, connection]) => connection.isConnected).map(([host]) => host)
  }

  close(): void {
    for (const connection of this.all()) connection.close()
    this.installation.disconnect()
  }
}
