import { once } from 'node:events'
import { type AddressInfo, createServer } from 'node:net'
import type { Forward } from '../../core/hosts/ssh/ssh-command'
import type { Installation } from '../../core/installation'
import { readSockets } from '../../core/on-demand/sockets'
import { KeyedQueue } from '../../core/scheduling/queues'
import type { Timers } from '../../core/scheduling/timers'
import type { SessionMonitor } from '../../core/sessions/monitor'
import type { HostId, SessionId } from '../../shared/session'
import type { Connections } from '../pty-manager/connections'

interface Held extends Forward {
  host: HostId
  /** The terminal that last asked for it. */
  session: SessionId
}

interface Parts {
  installation: Installation
  monitor: SessionMonitor
  connections: Connections
  timers: Timers
}

async function freePort(): Promise<number> {
  const server = createServer()
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return port
}

/** The remote ports that the user has opened. Each is held until its terminal ends or sleeps, or the service stops. */
export class PortForwards {
  private readonly held = new Map<string, Held>()
  private readonly queue = new KeyedQueue()
  private readonly installation: Installation

  constructor({ installation, monitor, connections, timers }: Parts) {
    this.installation = installation
    monitor.on('changed', ({ updated, removed }) => {
      if (this.held.size === 0) return
      const stopped = updated.filter(({ state }) => state === 'exited' || state === 'asleep')
      const ids = new Set([...removed, ...stopped.map(({ id }) => id)])
      timers.run(() => this.close(({ session }) => ids.has(session)))
    })
    // A forward goes with the connection that carried it.
    connections.on('changed', (host, change) => {
      for (const held of this.held.values())
        if (change === 'connected' && held.host === host)
          timers.run(() => this.open(held.session, host, held.name, held.port))
    })
  }

  /** Gives the port of this machine that leads to `name:port` on the host. It is the same number, if that is free. */
  open(session: SessionId, host: HostId, name: string, port: number): Promise<number> {
    const key = `${host} ${name} ${port}`
    return this.queue.run(key, async () => {
      const take = async (localPort: number): Promise<number> => {
        const held = { session, host, name, port, localPort }
        await this.installation.forwardPort(host, 'forward', held)
        this.held.set(key, held)
        return localPort
      }
      const wanted = this.held.get(key)?.localPort ?? (await this.preferredPort(host, name, port))
      return take(wanted).catch(async () => take(await freePort()))
    })
  }

  dispose(): Promise<void> {
    return this.close(() => true)
  }

  /** ssh could take a port that a server here has on another address, and would then get that server's visitors. */
  private async preferredPort(host: HostId, name: string, port: number): Promise<number> {
    // A service that was killed may have left this very forward behind.
    await this.installation.forwardPort(host, 'cancel', { name, port, localPort: port })
    const sockets = await readSockets(this.installation.local)
    return sockets.some(({ state, local }) => state === 'listening' && local.port === port)
      ? freePort()
      : port
  }

  private async close(isOver: (held: Held) => boolean): Promise<void> {
    const closing = [...this.held].filter(([, held]) => isOver(held))
    await Promise.all(
      closing.map(([key]) =>
        this.queue.run(key, async () => {
          const held = this.held.get(key)
          this.held.delete(key)
          if (held) await this.installation.forwardPort(held.host, 'cancel', held)
        }),
      ),
    )
  }
}
