import { randomUUID } from 'node:crypto'
import type { Command } from './command'
import type { TmuxServer } from './server'

/** Beyond a few keys, `send-keys` is far slower than a buffer. */
const MOST_KEY_BYTES = 256

/** Someone attached from outside may have left the pane in copy mode, which swallows keys. */
export const leaveCopyMode = (pane: string): Command => ['copy-mode', '-q', '-t', pane]

function throughBuffer(pane: string, text: string, flags: string): Command[] {
  const name = randomUUID()
  return [
    ['set-buffer', '-b', name, '--', text],
    ['paste-buffer', flags, '-b', name, '-t', pane],
  ]
}

export function sendBytes(pane: string, bytes: Uint8Array): Command[] {
  return [
    leaveCopyMode(pane),
    ['send-keys', '-H', '-t', pane, ...Array.from(bytes, (byte) => byte.toString(16))],
  ]
}

/** No argument of tmux can hold NUL, and a command for each one would keep the server busy for minutes. */
export const needsOwnClient = (text: string): boolean =>
  text.includes('\0') && Buffer.byteLength(text) > MOST_KEY_BYTES

/** Delivers the text exactly, as if typed. It must not be one that `needsOwnClient`. */
export function sendText(pane: string, text: string): Command[] {
  const bytes = Buffer.from(text)
  if (bytes.length <= MOST_KEY_BYTES) return sendBytes(pane, bytes)
  return [leaveCopyMode(pane), ...throughBuffer(pane, text, '-dr')]
}

/** Delivers any text exactly, as if typed. */
export async function typeExactly(server: TmuxServer, pane: string, text: string): Promise<void> {
  if (!needsOwnClient(text)) {
    await server.run(sendText(pane, text))
    return
  }
  const name = randomUUID()
  const { code, stderr } = await server.host.run(await server.argv('load-buffer', '-b', name, '-'), {
    input: text,
    isBrief: true,
  })
  if (code !== 0) throw new Error(`tmux: ${stderr.trim() || `exit code ${code}`}`)
  try {
    await server.run([leaveCopyMode(pane), ['paste-buffer', '-dr', '-b', name, '-t', pane]])
  } catch (error) {
    await server.run([['delete-buffer', '-b', name]]).catch(server.log.warn)
    throw error
  }
}

/** tmux brackets the text if the program asked for that, which a viewer that attached later cannot know. */
export function pasteText(pane: string, text: string, { keepsReturns = false } = {}): Command[] {
  // Text that closed the bracket itself would have its remainder run as typed commands.
  const safe = text.replaceAll('\0', '').replace(/(?<!\x1b)\x1b+(?=\[201~)/g, '')
  const lines = keepsReturns ? safe : safe.replaceAll('\r\n', '\n')
  return lines ? [leaveCopyMode(pane), ...throughBuffer(pane, lines, '-dpr')] : []
}
