import { EventEmitter } from 'node:events'
import { setTimeout as delay } from 'node:timers/promises'
import type { Installation } from '../../core/installation'
import type { LinkChange, Links, SessionMonitor } from '../../core/sessions/monitor'
import type { Command } from '../../core/tmux/command'
import { colorCommands, type Colors } from '../../core/tmux/colors'
import type { TmuxServer } from '../../core/tmux/server'
import { type HostId, LOCAL_HOST, type Outage } from '../../shared/session'
import { Connection } from './connection'

/** Attaching starts several processes. At a launch, the terminals on screen go first. */
const UNVIEWED_ATTACH_MS = 1000

/** One connection for each host in use, and one for each other server that has terminals. */
export class Connections
  extends EventEmitter<{
    added: [host: HostId, connection: Connection]
    changed: [host: HostId, change: LinkChange]
  }>
  implements Links
{
  private readonly byHost = new Map<HostId, Connection>()
  private readonly others = new Map<TmuxServer, Connection>()
  private colors: Command[] | null = null
  private isClosed = false
  private attachingInTurn: Promise<unknown> = Promise.resolve()

  constructor(
    private readonly installation: Installation,
    private readonly monitor: SessionMonitor,
  ) {
    super()
    // First, so that viewers find the connection to a server in the same poll that finds the server.
    monitor.prependListener('refreshed', (host) => host === LOCAL_HOST && this.followOtherServers())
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
    return this.announce(host, connection)
  }

  /** The connection to a server that has terminals. One that still waits for its turn to attach does so now. */
  of(server: TmuxServer): Connection {
    const other = this.others.get(server)
    other?.keepConnected(true)
    return other ?? this.get(server.host.id)
  }

  /** Resolves once a server that waits for its turn has attached, or failed to. Until then each command is a process. */
  async attachNow(server: TmuxServer): Promise<void> {
    if (!this.others.has(server)) return
    const connection = this.of(server)
    if (!connection.outage.problem) await Promise.allSettled([connection.connect()])
  }

  all(): Connection[] {
    return [...this.byHost.values(), ...this.others.values()]
  }

  connectedHosts(): HostId[] {
    return [...this.byHost].filter(([, connection]) => connection.isConnected).map(([host]) => host)
  }

  outageOf(host: HostId): Outage {
    return this.get(host).outage
  }

  /** tmux answers programs that ask for the terminal's colours. */
  setColors(colors: Colors): void {
    this.colors = colorCommands(colors)
    for (const connection of this.all()) this.applyColors(connection)
  }

  /** Fails every call that still waits for another host. */
  dropRemoteHosts(): void {
    for (const [host, connection] of this.byHost) if (host !== LOCAL_HOST) void connection.close()
    this.installation.disconnect()
  }

  /** Resolves once every control client has exited. */
  async close(): Promise<void> {
    this.isClosed = true
    const closing = this.all().map((connection) => connection.close())
    this.installation.disconnect()
    await Promise.all(closing)
  }

  private announce(host: HostId, connection: Connection): Connection {
    if (this.isClosed) void connection.close()
    connection.on('connected', () => this.applyColors(connection))
    // Starting a terminal sets the colours of the global settings, but the open workspace may have others.
    connection.on('sessionsChanged', () => this.applyColors(connection))
    for (const event of ['connected', 'lost', 'failed', 'sessionsChanged'] as const)
      connection.on(event, () => this.emit('changed', host, event))
    this.emit('added', host, connection)
    return connection
  }

  private applyColors({ server, isConnected }: Connection): void {
    if (this.colors && isConnected) server?.run(this.colors).catch(this.installation.log.warn)
  }

  private followOtherServers(): void {
    const servers = this.monitor.otherServers()
    for (const server of servers.filter((each) => !this.others.has(each))) {
      const connection = new Connection(async () => server)
      this.others.set(server, connection)
      this.announce(LOCAL_HOST, connection)
      const turn = [this.attachingInTurn, delay(UNVIEWED_ATTACH_MS, null, { ref: false })]
      this.attachingInTurn = Promise.all(turn).then(() => this.attachNow(server))
    }
    for (const [server, connection] of this.others) {
      if (servers.includes(server)) continue
      this.others.delete(server)
      // Tidying ends a server that has neither terminals nor clients.
      void connection.close().then(() => this.monitor.tidy(LOCAL_HOST))
      connection.emit('abandoned')
    }
  }
}
