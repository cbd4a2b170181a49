import { type HostId, LOCAL_HOST } from '../shared/session'
import { defaultSettings, type Settings } from '../shared/settings'
import type { Host } from './hosts/host'
import { createLocalHost } from './hosts/local-host'
import { findDataDir, prepareDataDir } from './storage/data-dir'
import { loadSettings } from './storage/settings-file'
import { TmuxServer } from './tmux/server'

/** One data dir and the hosts that its sessions run on. Everything in core takes this. */
export interface Installation {
  readonly dataDir: string
  readonly local: Host
  /** The command line that runs this release's CLI, for the `tundra` on a terminal's PATH. */
  readonly cli: string[]
  /** As they are on disk now. */
  settings(): Settings
  server(host: HostId): Promise<TmuxServer>
}

export function openInstallation(cli: string[], env: NodeJS.ProcessEnv = process.env): Installation {
  const dataDir = findDataDir(env)
  prepareDataDir(dataDir)
  const local = createLocalHost(dataDir, env)
  const localServer = local.info().then((info) => new TmuxServer(local, info))
  let settings = defaultSettings
  return {
    dataDir,
    local,
    cli,
    settings: () => (settings = loadSettings(dataDir, settings).settings),
    async server(host) {
      if (host !== LOCAL_HOST) throw new Error(`Unknown host: ${host}`)
      return localServer
    },
  }
}
