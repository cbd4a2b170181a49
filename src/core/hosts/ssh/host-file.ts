import { createHash, randomBytes } from 'node:crypto'
import { join } from 'node:path'
import { z } from 'zod'
import { type HostId, hostId } from '../../../shared/session'
import type { Format, StoredFiles } from '../../storage/stored-file'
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

/** Where the files about hosts are kept. */
export interface HostFileStore {
  dataDir: string
  files: StoredFiles
  local: Host
}

export function readHostFile({ dataDir, files }: HostFileStore, host: HostId): HostFile | null {
  const path = pathOf(dataDir, host)
  const { value, problem } = files.load(path, format)
  // A new folder would lose sight of every session in the old one.
  if (!value && problem) throw new Error(`${path} cannot be read: ${problem}`)
  return value
}

export const writeHostFile = ({ dataDir, files }: HostFileStore, file: HostFile): Promise<void> =>
  files.save(pathOf(dataDir, file.host), file, format)

export function obtainHostFile(store: HostFileStore, host: HostId): Promise<HostFile> {
  return store.local.withLock(hostKey(host), async () => {
    const known = readHostFile(store, host)
    const file = known ?? { host, folder: randomBytes(6).toString('hex'), info: null }
    if (!known) await writeHostFile(store, file)
    return file
  })
}
