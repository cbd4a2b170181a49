import { LOCAL_HOST } from '../../shared/session'
import type { Host, HostInfo } from '../hosts/host'
import type { Processes } from '../processes/processes'
import { listPaneStamps } from './panes'
import { type TmuxChoice, unlessNoTmux } from './program'
import { type Machine, TmuxServer } from './server'

/** tmux goes through every pane for each key and each read of output, and one crash ends them all. */
export const PANES_PER_SERVER = 50

/**
 * Our tmux servers on one host. On this machine each is named after its version of tmux, so that an upgrade leaves
 * the old ones running: `3.6a`, and when that is full `3.6a_2` and so on. The server with no name is the only one
 * of a remote host, and was the only one of the first release.
 */
export class TmuxServers {
  readonly host: Host
  readonly info: HostInfo
  readonly processes: Processes
  private readonly byName = new Map<string | undefined, TmuxServer>()
  private choosing: Promise<TmuxChoice> | undefined
  private chosen: TmuxChoice | null = null

  constructor(
    private readonly machine: Machine,
    /** Absent for a remote host, which uses the tmux on its PATH. */
    private readonly choose?: () => Promise<TmuxChoice>,
  ) {
    this.host = machine.host
    this.info = machine.info
    this.processes = machine.processes
  }

  /** The tmux for new terminals, which stays the same while this process runs. `null` on a remote host. */
  async choice(): Promise<TmuxChoice | null> {
    this.choosing ??= this.choose?.().then(
      (choice) => {
        const { settingProblem, version } = (this.chosen = choice)
        const detail = `${settingProblem} New terminals use tmux ${version}.`
        if (settingProblem)
          this.machine.incidents.report({ kind: 'tmux-setting', title: 'A setting was not used', detail })
        return choice
      },
      (error: unknown) => {
        // The user may install one and try again.
        this.choosing = undefined
        throw error
      },
    )
    return this.choosing ?? null
  }

  /** The first server of the version for new terminals. Unlike the others, it stays when it has none. */
  async current(): Promise<TmuxServer> {
    return this.named((await this.choice())?.version)
  }

  /** The server for a new or woken terminal, given the most that can be awake on this host. */
  async withRoom(mostAwake: number): Promise<TmuxServer> {
    const first = await this.current()
    if (!first.version || mostAwake < PANES_PER_SERVER) return first
    for (let number = 1; ; number++) {
      const server = number === 1 ? first : this.named(`${first.version}_${number}`)
      if ((await listPaneStamps(server)).stamps.size < PANES_PER_SERVER) return server
    }
  }

  isCurrent({ name }: TmuxServer): boolean {
    return this.host.id !== LOCAL_HOST || (this.chosen !== null && name === this.chosen.version)
  }

  named(name: string | undefined): TmuxServer {
    const server = this.byName.get(name) ?? new TmuxServer(this.machine, name, () => this.choice())
    this.byName.set(name, server)
    return server
  }

  /** The current server, and each other that may be running. Records name those whose socket may have been deleted. */
  async inUse(records: { server?: string; ended: object | null }[] = []): Promise<TmuxServer[]> {
    if (this.host.id !== LOCAL_HOST) return [this.named(undefined)]
    const current = await unlessNoTmux(this.current())
    const [files = []] = await this.host.listFolders([this.info.dataDir])
    const names = new Set([
      ...files.flatMap((file) => /^([\w.-]+)\.sock$/.exec(file)?.[1] ?? []).map(nameOfSocket),
      ...records.filter(({ ended }) => !ended).map(({ server }) => server),
      ...[...this.byName.values()].filter(({ isAttached }) => isAttached).map(({ name }) => name),
    ])
    const others = [...names].map((name) => this.named(name)).filter((server) => server !== current)
    const areGone = await Promise.all(others.map((server) => server.isKnownGone()))
    return [...(current ? [current] : []), ...others.filter((_, at) => !areGone[at])]
  }
}

const nameOfSocket = (stem: string): string | undefined => (stem === 'tmux' ? undefined : stem)
