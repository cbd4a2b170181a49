// No service runs for a moment during a handover, and two processes that are strangers cannot pass a socket on. So the
// service that leaves gives its listening sockets to a child, which holds them until the next service asks.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { type FSWatcher, watch } from 'node:fs'
import type { Server } from 'node:net'
import { z } from 'zod'
import type { Host } from '../hosts/host'
import { asDaemon } from '../hosts/local-process'
import type { Installation } from '../installation'
import { readArguments } from '../processes/process-table'
import { placeholderFile, placeholderPid, startServer } from './placeholder'
import { HeldPorts, relay } from './ports'

export const KEEPER_COMMAND = 'hold-ports'
/** A keeper that has not taken the sockets by then is done without. */
const KEEPER_START_MS = 4000
/** If no service has come by then, none will. */
const LONGEST_HOLD_MS = 60_000
export const LONGEST_START_MS = 180_000
/** A daemon keeps only its first three descriptors, so the channel travels as its output. Node needs that one itself. */
const MOVE_CHANNEL = 'NODE_CHANNEL_FD=3 exec "$@" 3>&1 >/dev/null'

const holderFile = (dir: string): string => placeholderFile(dir, 'port-holder-pid')

async function readHolder(host: Host, dir: string): Promise<number> {
  return Number((await host.readFiles([holderFile(dir)]))[0])
}

/** From here on the placeholder waits for this process before it starts the server. `changed` hears when it wants to. */
export async function claimPorts(
  { local, log }: Installation,
  dir: string,
  changed: () => void,
): Promise<FSWatcher> {
  await local.writeFile(holderFile(dir), `${process.pid}\n`)
  const onChange = (_change: string, name: string | null): void => {
    if (name === 'placeholder-pid') changed()
  }
  return watch(dir, { persistent: false }, onChange).on('error', log.warn)
}

/** Lets the placeholder go on, unless another process has claimed the ports since. */
export async function dropClaim({ local, log }: Installation, dir: string): Promise<void> {
  if ((await readHolder(local, dir)) === process.pid) await local.remove([holderFile(dir)]).catch(log.warn)
}

/** The pid of the keeper that holds the ports of the session with this folder, if one does. */
export async function keeperPid(host: Host, dir: string): Promise<number | null> {
  const pid = await readHolder(host, dir)
  if (!(pid > 1)) return null
  const [words = []] = await readArguments(host, [pid])
  return words.at(-1) === KEEPER_COMMAND ? pid : null
}

/**
 * Starts a keeper, and has it listen on these sockets too, which are listed by their session's folder. `letGo` runs
 * once it does, or has failed to, and closes ours.
 */
export async function leaveWithKeeper(
  { cli, local, dataDir, log }: Installation,
  held: Map<string, readonly Server[]>,
  letGo: () => Promise<unknown>,
): Promise<void> {
  const [program = '', ...args] = asDaemon(['/bin/sh', '-c', MOVE_CHANNEL, 'tundra', ...cli, KEEPER_COMMAND])
  const env = { ...(await local.environment()), TUNDRA_HOME: dataDir }
  const keeper = spawn(program, args, { env, cwd: '/', detached: true, stdio: ['ignore', 'ipc', 'ignore'] })
  const failed = new AbortController()
  keeper.on('error', (error) => failed.abort(error))
  keeper.on('exit', (code, signal) => failed.abort(`${KEEPER_COMMAND} ended with ${code ?? signal}`))
  const timer = setTimeout(() => failed.abort(`${KEEPER_COMMAND} did not answer`), KEEPER_START_MS)
  const answer = (): Promise<unknown> => once(keeper, 'message', { signal: failed.signal })
  try {
    await answer()
    for (const [dir, servers] of held) {
      for (const server of servers) {
        keeper.send({ dir }, server)
        await answer()
      }
    }
  } catch (error) {
    log.warn('The ports are closed during this handover:', failed.signal.reason ?? error)
  }
  clearTimeout(timer)
  await letGo().finally(() => keeper.connected && keeper.disconnect())
  keeper.unref()
}

/** Holds one session's ports until it is called, its placeholder leaves, or `over` resolves. */
function keep(
  installation: Installation,
  dir: string,
  over: Promise<unknown>,
): { ports: HeldPorts; claimed: Promise<unknown> } {
  const { local, log } = installation
  let leave = (): void => {}
  const left = new Promise<void>((resolve) => (leave = resolve))
  const ports = new HeldPorts(leave, log.warn)
  const claimed = claimPorts(installation, dir, leave)
  async function holdThenServe(): Promise<void> {
    await Promise.allSettled([claimed])
    // The service must have let go too, or the server could not have its ports.
    await untilDisconnected()
    if (await placeholderPid(local, dir)) await Promise.race([left, over])
    const callers = await ports.release()
    await dropClaim(installation, dir)
    if (callers.length === 0) return
    await Promise.all([startServer(local, dir), relay(callers, AbortSignal.timeout(LONGEST_START_MS))])
  }
  holdThenServe().catch(log.warn)
  return { ports, claimed }
}

const untilDisconnected = async (): Promise<unknown> => process.connected && once(process, 'disconnect')

/** The keeper itself. It exits once it holds no port and passes on no connection. */
export function runKeeper(installation: Installation): void {
  if (!process.send) throw new Error(`${KEEPER_COMMAND} is run by Tundra, during a handover`)
  const answer = (): unknown => process.connected && process.send?.('done')
  const over = new Promise((resolve) => {
    process.on('SIGTERM', resolve)
    setTimeout(resolve, LONGEST_HOLD_MS).unref()
  })
  const sessions = new Map<string, ReturnType<typeof keep>>()
  process.on('message', (message, server) => {
    const { dir } = z.object({ dir: z.string() }).parse(message)
    const session = sessions.get(dir) ?? keep(installation, dir, over)
    sessions.set(dir, session)
    session.ports.adopt(server as Server)
    void session.claimed.catch(installation.log.warn).finally(answer)
  })
  answer()
}
