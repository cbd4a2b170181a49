import { randomUUID } from 'node:crypto'
import { extname } from 'node:path'
import type { Log } from '../../core/diagnostics/log'
import type { Host } from '../../core/hosts/host'
import type { Sessions } from '../../core/sessions/sessions'
import type { Handlers } from '../../shared/bridge'
import { MAX_ATTACHMENT_BYTES, MAX_ATTACHMENT_MIB } from '../../shared/bridge/links'
import type { Client } from '../clients/client'

/** On each host. */
const MOST_KEPT_BYTES = 5 * MAX_ATTACHMENT_BYTES
export const KEPT_MS = 7 * 24 * 60 * 60_000
/** File systems allow 255 bytes, and a character may take four. */
const NAME_LENGTH = 48
const EXTENSION_LENGTH = 12

/** Each file has a folder named `TIME-SIZE-ID`, so that one listing tells what to remove. */
const FOLDER_NAME = /^(\d+)-(\d+)-[\da-f]+$/
/** The shell on a host reads base64 several times faster than it reads escaped bytes. */
const APPEND = ['/bin/sh', '-c', 'exec base64 -d >>"$1"', 'append']

interface Upload {
  host: Host
  folder: string
  path: string
  size: number
  received: number
  stop: AbortController
  /** Settles when the chunk that is on its way has arrived or failed. */
  sending: Promise<unknown>
}

/** Keeps the name, but for what cannot be in one or would act as a key when the path is pasted. */
export function safeName(name: string): string {
  const cleaned = name.replace(/[/\p{Cc}\p{Cs}]/gu, '_')
  const extension = extname(cleaned).length <= EXTENSION_LENGTH ? extname(cleaned) : ''
  const stem = Array.from(cleaned.slice(0, cleaned.length - extension.length)).slice(0, NAME_LENGTH)
  const short = stem.join('') + extension
  return /^\.*$/.test(short) ? 'file' : short
}

/** The folders that are too old, and the oldest ones that leave no room for a new file of this size. */
function foldersToRemove(names: string[], size: number, now: number): string[] {
  const newestFirst = names
    .flatMap((name) => {
      const [, time, bytes] = FOLDER_NAME.exec(name) ?? []
      return time ? { name, time: Number(time), bytes: Number(bytes) } : []
    })
    .sort((a, b) => b.time - a.time)
  let total = size
  return newestFirst.flatMap(({ name, time, bytes }) => {
    total += bytes
    return total > MOST_KEPT_BYTES || now - time > KEPT_MS ? name : []
  })
}

/** Saves one client's pasted images and dropped files on the hosts of its terminals. */
export function attachmentHandlers({ monitor }: Sessions, client: Client, log: Log): Handlers['attachments'] {
  const uploads = new Map<string, Upload>()

  function requireUpload(id: string): Upload {
    const upload = uploads.get(id)
    if (!upload) throw new Error('This upload is over')
    return upload
  }

  async function cancel(id: string): Promise<void> {
    const upload = uploads.get(id)
    if (!upload) return
    uploads.delete(id)
    upload.stop.abort(new Error('The upload was cancelled'))
    await upload.sending
    // On a host that cannot be reached the part stays, until it is among the oldest.
    await upload.host.remove([upload.folder]).catch(log.warn)
  }
  client.closed.addEventListener('abort', () => uploads.forEach((_, id) => void cancel(id)))

  return {
    async begin(session, { name, size }) {
      if (size > MAX_ATTACHMENT_BYTES)
        throw new Error(`${name} is larger than ${MAX_ATTACHMENT_MIB} MiB, the most that Tundra copies.`)
      const { host, info } = monitor.require(session).server
      const root = `${info.dataDir}/attachments`
      const [names = []] = await host.listFolders([root])
      const stale = foldersToRemove(names, size, Date.now())
      if (stale.length > 0) await host.remove(stale.map((folder) => `${root}/${folder}`))

      const id = randomUUID()
      const folder = `${root}/${Date.now()}-${size}-${id.slice(0, 4)}`
      const path = `${folder}/${safeName(name)}`
      await host.writeFile(path, '', 0o600)
      const stop = new AbortController()
      uploads.set(id, { host, folder, path, size, received: 0, stop, sending: Promise.resolve() })
      return id
    },
    async append(id, bytes) {
      const upload = requireUpload(id)
      const { host, path, size, stop } = upload
      upload.received += bytes.length
      if (upload.received > size) throw new Error('The file grew while it was being copied')
      const input = Buffer.from(bytes).toString('base64')
      const running = host.run([...APPEND, path], { input, signal: stop.signal })
      upload.sending = Promise.allSettled([running])
      const { code, stderr } = await running
      if (code !== 0) throw new Error(`${path} could not be written: ${stderr.trim()}`)
    },
    async finish(id) {
      const { host, path, size } = requireUpload(id)
      const [saved] = await host.stat([path])
      if (saved?.size !== size) throw new Error(`Only ${saved?.size ?? 0} of its ${size} bytes were saved`)
      uploads.delete(id)
      return path
    },
    cancel,
  }
}
