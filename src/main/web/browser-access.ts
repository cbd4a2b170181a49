import { z } from 'zod'
import type { Installation } from '../../core/installation'
import { readProcesses } from '../../core/processes/process-table'
import { coalesce } from '../../core/scheduling/queues'
import type { Timers } from '../../core/scheduling/timers'
import type { Handlers } from '../../shared/bridge'
import { CLOSE_CODES, type Hello } from '../../shared/bridge/browser'
import type { Device, Pairing } from '../../shared/bridge/devices'
import { messageOf } from '../../shared/errors'
import type { Line, Transport } from '../clients/client'
import type { Clients } from '../clients/clients'
import type { Duty } from '../duties/duties'
import type { SettingsStore } from '../settings/settings-store'
import { Connection } from './connection'
import { Devices, type StoredDevice } from './devices'
import type { WebServer } from './web-server'

export const MOST_BROWSERS = 20
/** How often sockets are pinged, and a port that was taken is tried again. */
const CHECK_MS = 15_000
const DAY_MS = 24 * 60 * 60_000
const OFF = 'Browser access is off. Set browserAccessPort in the settings, or run: tundra serve --port N'

/** The port of a `tundra serve --port` that has handed over to the app. It holds for as long as that process waits. */
const carriedPort = z.object({ port: z.int(), pid: z.int() }).nullable().catch(null)

interface Parts {
  installation: Installation
  settings: SettingsStore
  clients: Clients
  timers: Timers
  connect: (transport: Transport) => Line
  /** From `tundra serve --port`. It takes the place of the setting. */
  port?: number
}

/** Listens while browser access is on, lets paired devices in, and says who is there. */
export class BrowserAccess {
  private readonly devices: Devices
  private connections: Connection[] = []
  private server: { wanted: number; web: WebServer } | null = null
  private inherited: z.infer<typeof carriedPort> = null
  private isActive = false
  /** Why the port could not be opened. */
  problem: string | null = null
  private readonly followSettings = coalesce(() => this.listenAsWanted())

  readonly handlers: Handlers['devices'] = {
    list: () => this.list(),
    pair: ({ readOnly }) => this.pair(readOnly),
    revoke: (id) => this.revoke(id),
  }

  readonly duty: Duty = {
    isNeeded: () => this.wantedPort !== null,
    takeUp: (carried) => {
      this.inherited = carriedPort.parse(carried)
      this.isActive = true
      return this.followSettings()
    },
    release: async (hasSuccessor) => {
      const port = Number(this.server?.web.origins.at(-1)?.port || 80)
      const isPassedOn = hasSuccessor && this.parts.port !== undefined && this.server !== null
      this.isActive = false
      await this.followSettings()
      return isPassedOn ? { port, pid: process.pid } : null
    },
  }

  constructor(private readonly parts: Parts) {
    this.devices = new Devices(parts.installation)
    parts.settings.on('changed', () => parts.timers.run(this.followSettings))
    parts.timers.every(CHECK_MS, () => this.check())
  }

  /** `null` unless it is listening. */
  get url(): string | null {
    return this.server?.web.origins[0]?.href ?? null
  }

  private get wantedPort(): number | null {
    return this.parts.port ?? this.inherited?.port ?? this.parts.settings.value.browserAccessPort
  }

  private async listenAsWanted(): Promise<void> {
    const { installation, settings, clients } = this.parts
    const wanted = this.isActive ? this.wantedPort : null
    if ((this.server?.wanted ?? null) === wanted) return
    this.server?.web.close()
    this.server = null
    if (wanted === null) return
    // Loaded only now, since most users never turn it on.
    const { WebServer } = await import('./web-server')
    const web = new WebServer({
      appDir: installation.appDir,
      listedHosts: () => settings.value.browserAccessHosts,
      onSocket: (socket, stream) => {
        const parts = {
          admit: (hello: Hello) => this.admit(hello),
          connect: this.parts.connect,
          onChange: () => this.announce(),
        }
        this.connections = [
          ...this.connections.filter(({ isOpen }) => isOpen),
          new Connection(socket, stream, parts),
        ]
      },
    })
    try {
      await web.listen(wanted)
      this.server = { wanted, web }
      this.problem = null
    } catch (error) {
      const isTaken = (error as NodeJS.ErrnoException).code === 'EADDRINUSE'
      const detail = `Port ${wanted} cannot be opened: ${isTaken ? 'another program listens on it' : messageOf(error)}`
      if (detail !== this.problem)
        clients.notify({ key: 'browser access', tone: 'warning', title: 'Browsers cannot connect', detail })
      this.problem = detail
    }
  }

  private async check(): Promise<void> {
    for (const connection of this.connections) if (connection.isOpen) connection.checkAlive()
    if (
      this.connections.some(
        ({ isOpen, device }) => isOpen && device && Date.now() - device.lastSeenAt > DAY_MS,
      )
    )
      this.announce()
    const { local } = this.parts.installation
    if (this.inherited && (await readProcesses(local, [this.inherited.pid])).size === 0) this.inherited = null
    await this.followSettings()
  }

  private admit(hello: Hello): { device: StoredDevice; token?: string } | { code: number; reason: string } {
    if (this.connections.filter(({ isOpen, device }) => isOpen && device).length >= MOST_BROWSERS)
      return { code: CLOSE_CODES.busy, reason: `At most ${MOST_BROWSERS} pages can be connected at once` }
    const refusal = (reason: string): { code: number; reason: string } => ({
      code: CLOSE_CODES.refused,
      reason,
    })
    if ('code' in hello)
      return (
        this.devices.redeem(hello.code, hello.name) ??
        refusal('That code is wrong, used or expired. Ask for a new one.')
      )
    const device = this.devices.withToken(hello.token)
    return device ? { device } : refusal('This device is not paired any more.')
  }

  private isConnected(id: string): boolean {
    return this.connections.some(({ isOpen, device }) => isOpen && device?.id === id)
  }

  private list(): Device[] {
    const inIso = (time: number): string => new Date(time).toISOString()
    return this.devices.all().map(({ id, name, readOnly, pairedAt, lastSeenAt }) => ({
      id,
      name,
      readOnly,
      pairedAt: inIso(pairedAt),
      lastSeenAt: inIso(lastSeenAt),
      connected: this.isConnected(id),
    }))
  }

  /** A device has come or gone. */
  private announce(): void {
    for (const device of this.devices.all()) if (this.isConnected(device.id)) device.lastSeenAt = Date.now()
    this.parts.clients.broadcast.devices.onChanged(this.list())
    this.parts.timers.run(this.devices.save)
  }

  private async pair(readOnly: boolean): Promise<Pairing> {
    await this.followSettings()
    if (!this.url) throw new Error(this.wantedPort === null ? OFF : (this.problem ?? OFF))
    const { code, expiresAt } = this.devices.newCode(readOnly)
    return { url: `${this.url}#code=${code}`, code, expiresAt: new Date(expiresAt).toISOString() }
  }

  private async revoke(id: string): Promise<void> {
    this.devices.remove(id)
    for (const connection of this.connections)
      if (connection.device?.id === id) connection.close(CLOSE_CODES.revoked, 'This device has been revoked.')
    this.announce()
    await this.devices.save()
  }
}
