import { createHash } from 'node:crypto'
import { join } from 'node:path'
import { join as shellJoin } from 'shlex'
import type { CustomAgent } from '../../shared/settings'
import { shellScripts } from '../activity/shell-launch'
import { agentScripts } from '../agents/adapters'
import type { Installation } from '../installation'
import { logScripts } from '../output/log-writer'
import type { TmuxServer } from '../tmux/server'
import wrapper from './wrapper.sh?raw'

/**
 * Copies the scripts that sessions run into the host's data dir, and returns their folder. Sessions outlive
 * the app's own folder, and each release has its own copy, so an upgrade changes nothing under them.
 */
export async function installRuntime(
  { host, info, incidents }: TmuxServer,
  custom: CustomAgent[] = [],
): Promise<string> {
  const scripts = { 'wrapper.sh': wrapper, ...logScripts, ...shellScripts, ...agentScripts(custom) }
  const fingerprint = createHash('sha256').update(JSON.stringify(scripts)).digest('hex').slice(0, 12)
  const dir = join(info.dataDir, 'runtime', fingerprint)
  const files = Object.entries(scripts).map(([name, text]) => ({ path: join(dir, name), text }))
  const present = await host.stat(files.map(({ path }) => path))
  await Promise.all(
    files.map(async ({ path, text }, at) => {
      if (present[at]?.size === Buffer.byteLength(text)) return
      await host.writeFile(path, text, 0o700)
      const detail = `${path} had the wrong size, and has been written again.`
      if (present[at]) incidents.report({ kind: 'script-damaged', title: 'A script was damaged', detail })
    }),
  )
  return dir
}

export const commandsDir = (dataDir: string): string => join(dataDir, 'bin')

/** Points the `tundra` on every local terminal's PATH at this release. */
export async function installCommand({ local, dataDir, cli }: Installation): Promise<void> {
  const path = join(commandsDir(dataDir), 'tundra')
  const text = `#!/bin/sh\nexec ${shellJoin(cli)} "$@"\n`
  const [current] = await local.readFiles([path])
  if (current !== text) await local.writeFile(path, text, 0o700)
}
