import type { ReactNode } from 'react'
import { join as shellJoin } from 'shlex'
import { create } from 'zustand'
import { MAX_CHUNK_BYTES } from '../../../shared/bridge/links'
import { formatBytes } from '../../../shared/memory'
import { LOCAL_HOST, type SessionId } from '../../../shared/session'
import { tundra } from '../../state/bridge'
import { sessionsOf } from '../../state/sessions'
import { attempt } from '../../ui/notices'
import { pasteInto, recipients } from './typing'

/** Chunks start small and grow while they are quick, so that the bar moves on a slow link too. */
const FIRST_CHUNK_BYTES = 128 * 1024
const QUICK_CHUNK_MS = 700
/** A smaller size would read "0.0 MB". */
const SHOWN_SIZE_BYTES = 100 * 1024

interface Upload {
  id: SessionId
  title: string
  sent: number
  size: number
  stop: AbortController
}

const useUploads = create<{ uploads: Upload[] }>(() => ({ uploads: [] }))

function showUpload(stop: AbortController, upload: Upload | null): void {
  useUploads.setState(({ uploads }) => {
    const at = uploads.findIndex((other) => other.stop === stop)
    return { uploads: uploads.toSpliced(at < 0 ? uploads.length : at, 1, ...(upload ? [upload] : [])) }
  })
}

/** Copies a file to the host of a terminal, and gives its path there. */
async function copyTo(
  id: SessionId,
  file: File,
  signal: AbortSignal,
  onProgress: (sent: number) => void,
): Promise<string> {
  onProgress(0)
  const upload = await tundra.attachments.begin(id, { name: file.name, size: file.size })
  const cancel = (): void => attempt('The upload was not cancelled', () => tundra.attachments.cancel(upload))
  signal.addEventListener('abort', cancel)
  try {
    for (let sent = 0, length = FIRST_CHUNK_BYTES; sent < file.size; onProgress(sent)) {
      const startedAt = performance.now()
      const bytes = new Uint8Array(await file.slice(sent, sent + length).arrayBuffer())
      signal.throwIfAborted()
      await tundra.attachments.append(upload, bytes)
      sent = Math.min(file.size, sent + length)
      if (performance.now() - startedAt < QUICK_CHUNK_MS) length = Math.min(length * 2, MAX_CHUNK_BYTES)
    }
    return await tundra.attachments.finish(upload)
  } catch (error) {
    cancel()
    throw error
  } finally {
    signal.removeEventListener('abort', cancel)
  }
}

/** Pastes the paths that these files have on the host of the terminals, which are all on one. */
async function pasteOnHost(host: string, ids: SessionId[], files: File[], folder?: File): Promise<void> {
  const id = ids[0]!
  const isLocal = host === LOCAL_HOST
  if (folder && !isLocal) throw new Error(`${folder.name} is a folder, and only files are uploaded.`)
  const stop = new AbortController()
  const paths: string[] = []
  try {
    for (const file of files) {
      const title = `Uploading ${file.name} to ${host}`
      const onProgress = (sent: number): void => {
        if (!isLocal && !stop.signal.aborted) showUpload(stop, { id, title, sent, size: file.size, stop })
      }
      paths.push((isLocal && tundra.files.pathOf(file)) || (await copyTo(id, file, stop.signal, onProgress)))
      stop.signal.throwIfAborted()
    }
  } catch (error) {
    if (stop.signal.aborted) return
    throw error
  } finally {
    showUpload(stop, null)
  }
  await Promise.all(ids.map((each) => tundra.terminal.paste(each, `${shellJoin(paths)} `)))
}

/** A file that has no path on a terminal's host, such as an image from the clipboard, is first copied there. */
function pasteFiles(id: SessionId, files: File[], folder?: File): void {
  for (const [host, sessions] of Map.groupBy(sessionsOf(recipients(id)), (session) => session.host)) {
    const ids = sessions.map((session) => session.id)
    attempt('The file was not pasted', () => pasteOnHost(host, ids, files, folder))
  }
}

/** Takes what was dropped or pasted. A spreadsheet offers both its text and a picture of it, and the text wins. */
export function pasteTransfer(id: SessionId, transfer: DataTransfer, isDrop = false): void {
  const files = [...transfer.files]
  const text = transfer.getData('text/plain')
  const prefersFiles = isDrop || !text || files.some((file) => tundra.files.pathOf(file))
  if (files.length === 0 || !prefersFiles) return pasteInto(id, text)
  const folder = [...transfer.items].find((item) => item.webkitGetAsEntry()?.isDirectory)
  pasteFiles(id, files, folder?.getAsFile() ?? undefined)
}

/** The uploads to a terminal that are under way. */
export function Uploads({ id }: { id: SessionId }): ReactNode {
  const uploads = useUploads((state) => state.uploads).filter((upload) => upload.id === id)
  const cancel = (stop: AbortController): void => {
    stop.abort()
    showUpload(stop, null)
  }
  return (
    uploads.length > 0 && (
      <div className="uploads">
        {uploads.map(({ title, sent, size, stop }, at) => (
          <div key={at} className="upload surface">
            <span className="clipped">{title}</span>
            <button className="button" onClick={() => cancel(stop)}>
              Cancel
            </button>
            <progress aria-label={title} value={sent} max={size || 1} />
            <span className="muted figure">
              {Math.floor((sent / (size || 1)) * 100)}%
              {size >= SHOWN_SIZE_BYTES && ` of ${formatBytes(size)}`}
            </span>
          </div>
        ))}
      </div>
    )
  )
}
