import { createHash, randomBytes } from 'node:crypto'
import { join } from 'node:path'
import { z } from 'zod'
import { type HostId, hostId } from '../../../shared/session'
import { type Format, loadStored, saveStored } from '../../storage/stored-file'
import type { Host } from '../host'

const schema = z.object({
  host: hostId,
  /** Random, so that no other installation, nor another name for the same machine, shares our tmux server. */
  folder: z.string().regex(/^[0-9a-f]{12}$/),
  /** From the last connection, to describe its sessions while it cannot be reached. */
  info: z
    .object({
      platform: z.enum(['linux', 'darwin']),
      dataDir: z.string(),
      home: z.string(),
      shell: z.string(),
    })
    .nullable(),
})

export type HostFile = z.infer<typeof schema>
const format: Format<HostFile> = { version: 1, schema }

/** Stands for a host in file names. Short, since a socket's path has little room. */
export const hostKey = (host: HostId): string => createHash('sha256').update(host).digest('hex').slice(0, 10)

const pathOf = (dataDir: string, host: HostId): string => join(dataDir, 'hosts', `${hostKey(host)}.json`)

export function readHostFile(dataDir: string, host: HostId): HostFile | null {
  const path = pathOf(dataDir, host)
  const { value, problem } = loadStored(path, format)
  // A new folder would lose sight of every session in the old one.
  if (!value && problem) throw new Error(`${path} cannot be read: ${problem}`)
  return value
}

export const writeHostFile = (dataDir: string, file: HostFile): Promise<void> =>
  saveStored(pathOf(dataDir, file.host), file, format)

export function obtainHostFile(local: Host, dataDir: string, host: HostId): Promise<HostFile> {
  return local.withLock(hostKey(host), async () => {
    const known = readHostFile(dataDir, host)
    const file = known ?? { host, folder: randomBytes(6).toString('hex'), info: null }
    if (!known) await writeHostFile(dataDir, file)
    return file
  })
}
