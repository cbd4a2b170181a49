import { isAbsolute, resolve } from 'node:path'
import type { Installation } from '../core/installation'
import type { Sessions } from '../core/sessions/sessions'
import type { Tasks } from '../core/tasks/tasks'
import { messageOf } from '../shared/errors'
import { type HostId, LOCAL_HOST } from '../shared/session'

export interface Context {
  /** The folder with the app's package.json. */
  appDir: string
  /** Opened at first use, so that `--help` touches no file. */
  installation(): Installation
  sessions(): Sessions
  tasks(): Tasks
  /** Gives up on hosts that have still not answered, which would keep the process alive. */
  finish(): void
}

/** The session was started and reported, so a failure here is only a warning. */
export async function tidyAfterStart(sessions: Sessions, host: HostId): Promise<void> {
  await sessions
    .tidy(host)
    .catch((error: unknown) =>
      console.error(`tundra: finished sessions could not be tidied: ${messageOf(error)}`),
    )
}

/** Logs in to a host. ssh may ask its questions only where a person is there to answer them. */
export function logIn(context: Context, host: HostId): Promise<void> {
  return context
    .installation()
    .connect(host, process.stdin.isTTY && process.stderr.isTTY ? 'terminal' : undefined)
}

function readCurrentFolder(): string | null {
  try {
    return process.cwd()
  } catch {
    // The folder is gone. `absolutePath` tells the user so, if a command needs it.
    return null
  }
}

/** Where this process was started; `null` if that folder had been deleted. */
export const currentFolder = readCurrentFolder()

export function absolutePath(path: string): string {
  if (isAbsolute(path) || currentFolder) return resolve(currentFolder ?? '/', path)
  throw new Error(
    'The current folder has been deleted. Change to another, or name a folder by its full path.',
  )
}

/** Where a session starts. A path on another host is taken from the home folder there. */
export function startFolder(host: HostId, cwd: string | undefined): string | undefined {
  return host !== LOCAL_HOST || /^~(\/|$)/.test(cwd ?? '') ? cwd : absolutePath(cwd ?? '.')
}
