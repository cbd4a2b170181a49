// While an on-demand server is stopped, a small script keeps its terminal, and starts the server when it is told to.
// Any process may tell it. These files in the session's folder see to it that the ports are free by then:
//
// - `placeholder-note`: the line that the script prints. It is written before the script starts.
// - `placeholder-pid`: written by the script, which removes it before it starts the server or gives up.
// - `port-holder-pid`: there while the service holds the ports. The script waits for it to go.
import { join } from 'node:path'
import type { Host } from '../hosts/host'
import { readArguments } from '../processes/process-table'
import { poll } from '../scheduling/poll'
import { commandsDir } from '../storage/data-dir'
import script from './placeholder.sh?raw'
import { isLive, type Session } from '../model/session'

const PLACEHOLDER = 'tundra-asleep'
/** How the line starts that is typed into a shell. The server's own command follows. */
export const AFTER_PLACEHOLDER = `${PLACEHOLDER} && `
const LEAVE_MS = 10_000

export const placeholderFile = (
  dir: string,
  name: 'placeholder-note' | 'placeholder-pid' | 'port-holder-pid',
): string => join(dir, name)

/** Gives the script's path, which is on every local terminal's PATH. */
export async function preparePlaceholder(
  { server: { host, info }, dir }: Session,
  note: string,
): Promise<string> {
  const path = join(commandsDir(info.dataDir), PLACEHOLDER)
  if ((await host.readFiles([path]))[0] !== script) await host.writeFile(path, script, 0o700)
  await host.remove([placeholderFile(dir, 'placeholder-pid')])
  await host.writeFile(placeholderFile(dir, 'placeholder-note'), `${note}\n`)
  return path
}

/** The pid of the placeholder that waits in this session's folder, if one does. */
export async function placeholderPid(host: Host, dir: string): Promise<number | null> {
  const [text] = await host.readFiles([placeholderFile(dir, 'placeholder-pid')])
  const pid = Number(text)
  if (!(pid > 1)) return null
  // One that was killed has left its file, and another process may have its pid by now.
  const [words = []] = await readArguments(host, [pid])
  return words.some((word) => word.endsWith(`/${PLACEHOLDER}`)) ? pid : null
}

/** Whether the session has a pane, in which a placeholder waits. It costs nothing for one that is not marked. */
export async function isServerAsleep(session: Session): Promise<boolean> {
  if (!session.record.onDemand || !isLive(session)) return false
  return (await placeholderPid(session.server.host, session.dir)) !== null
}

/** Resolves once the placeholder, if there is one, has stopped reading keys. */
export async function startServer(host: Host, dir: string): Promise<void> {
  const pid = await placeholderPid(host, dir)
  if (pid === null) return
  await host.signal([pid], 'SIGURG')
  if (!(await poll(async () => (await placeholderPid(host, dir)) !== pid, LEAVE_MS)))
    throw new Error(`The server was not started, because ${PLACEHOLDER} (pid ${pid}) does not answer`)
}
