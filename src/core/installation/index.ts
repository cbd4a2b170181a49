import { dirname, resolve } from 'node:path'
import { type HostId, LOCAL_HOST } from '../../shared/session'
import { defaultSettings, type Settings } from '../../shared/settings'
import { Incidents } from '../diagnostics/incidents'
import { type Log, openLog } from '../diagnostics/log'
import type { Host } from '../hosts/host'
import { createLocalHost } from '../hosts/local-host'
import { LocalPtys } from '../hosts/local-process'
import { configuredHosts } from '../hosts/ssh/configured-hosts'
import { SshLink } from '../hosts/ssh/link'
import { changeForward, type Forward, type Questions } from '../hosts/ssh/ssh-command'
import { createSshHost } from '../hosts/ssh/ssh-host'
import { processesFromTable } from '../processes/processes'
import { Caches } from '../storage/caches'
import { findDataDir, prepareDataDir } from '../storage/data-dir'
import { loadSettings } from '../storage/settings-file'
import { StoredFiles } from '../storage/stored-file'
import { chooseTmux, type TmuxChoice } from '../tmux/program'
import type { TmuxServer } from '../tmux/server'
import { TmuxServers } from '../tmux/servers'

/** One data dir and the hosts that its sessions run on. It owns all that is remembered about them. */
export interface Installation {
  readonly dataDir: string
  /** The folder with our package.json. */
  readonly appDir: string
  readonly local: Host
  readonly log: Log
  readonly incidents: Incidents
  readonly files: StoredFiles
  readonly caches: Caches
  /** The command line that runs this release's CLI, for the `tundra` on a terminal's PATH. */
  readonly cli: string[]
  /** The settings as they are on disk now. */
  settings(): Settings
  /** Our tmux servers on a host. It needs no connection if the host has been reached before. */
  servers(host: HostId): Promise<TmuxServers>
  /** The host's first server of the version for new terminals. */
  server(host: HostId): Promise<TmuxServer>
  /** The server that a session runs on, or last ran on. */
  serverOf(record: { host: HostId; server?: string }): Promise<TmuxServer>
  /** Logs in to a remote host. Without `questions`, a login that needs an answer fails. */
  connect(host: HostId, questions?: Questions): Promise<void>
  /** Starts or ends a forward, over the connection that is open to a remote host. */
  forwardPort(host: HostId, change: 'forward' | 'cancel', forward: Forward): Promise<void>
  /** Gives up every remote call and login that is under way. */
  disconnect(): void
  /** Call before exiting: node-pty has a thread waiting for each child, which hangs or aborts an exit. */
  closePtys(): Promise<void>
  /** The names in the user's SSH config. */
  configuredHosts(): Promise<HostId[]>
}

export function openInstallation(
  cli: string[],
  env: NodeJS.ProcessEnv = process.env,
  /** `appDir` is the folder with our package.json, and with the bundled tmux. */
  { connectsOnDemand = true, appDir = dirname(dirname(cli.at(-1) ?? '')) } = {},
): Installation {
  const dataDir = findDataDir(env)
  prepareDataDir(dataDir)
  const log = openLog(dataDir)
  const incidents = new Incidents()
  const files = new StoredFiles(incidents)
  const ptys = new LocalPtys()
  const local = createLocalHost(dataDir, env, { log, ptys })
  const configFile = env.TUNDRA_SSH_CONFIG ? resolve(env.TUNDRA_SSH_CONFIG) : undefined
  const links = new Map<HostId, SshLink>()
  const serversByHost = new Map<HostId, TmuxServers>()
  function linkTo(host: HostId): SshLink {
    if (!links.has(host))
      links.set(host, new SshLink(host, { local, dataDir, files, configFile, connectsOnDemand }))
    return links.get(host)!
  }
  let lastSettings = defaultSettings
  const settings = (): Settings => (lastSettings = loadSettings(dataDir, lastSettings).settings)
  async function servers(id: HostId): Promise<TmuxServers> {
    if (!serversByHost.has(id)) {
      const host = id === LOCAL_HOST ? local : createSshHost(linkTo(id))
      const info = await host.info()
      const choose = (): Promise<TmuxChoice> =>
        chooseTmux(host, info, { tmuxPath: settings().tmuxPath, appDir })
      const machine = {
        host,
        info,
        processes: processesFromTable(host),
        log,
        incidents,
        caches: new Caches(),
      }
      // Another call may have made it meanwhile.
      serversByHost.set(
        id,
        serversByHost.get(id) ?? new TmuxServers(machine, host === local ? choose : undefined),
      )
    }
    return serversByHost.get(id)!
  }
  return {
    dataDir,
    appDir,
    local,
    log,
    incidents,
    files,
    caches: new Caches(),
    cli,
    settings,
    servers,
    server: async (host) => (await servers(host)).current(),
    serverOf: async ({ host, server }) => (await servers(host)).named(server),
    async connect(host, questions) {
      if (host !== LOCAL_HOST) await linkTo(host).connect(questions)
    },
    forwardPort: (host, change, forward) => changeForward(linkTo(host).setup, change, forward),
    disconnect: () => links.forEach((link) => link.close()),
    closePtys: () => ptys.closeAll(),
    configuredHosts: () => configuredHosts(local, configFile),
  }
}
