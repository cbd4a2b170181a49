import { randomUUID } from 'node:crypto'
import type { Command } from './command'

/** Beyond a few keys, `send-keys` is far slower than a buffer. */
const MOST_KEY_BYTES = 256

/** Someone attached from outside may have left the pane in copy mode, which swallows keys. */
const leaveCopyMode = (pane: string): Command => ['copy-mode', '-q', '-t', pane]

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

/** Delivers the text exactly, as if typed. */
export function sendText(pane: string, text: string): Command[] {
  const bytes = Buffer.from(text)
  if (bytes.length <= MOST_KEY_BYTES) return sendBytes(pane, bytes)
  // A tmux argument cannot hold NUL.
  const parts = text.split(/(\0)/).filter(Boolean)
  return [
    leaveCopyMode(pane),
    ...parts.flatMap((part) =>
      part === '\0' ? sendBytes(pane, Buffer.from(part)) : throughBuffer(pane, part, '-dr'),
    ),
  ]
}

/** tmux brackets the text if the program asked for that, which a viewer that attached later cannot know. */
export function pasteText(pane: string, text: string): Command[] {
  // Text that closed the bracket itself would have its remainder run as typed commands.
  const safe = text
    .replaceAll('\0', '')
    .replace(/(?<!\x1b)\x1b+(?=\[201~)/g, '')
    .replaceAll('\r\n', '\n')
  return safe ? [leaveCopyMode(pane), ...throughBuffer(pane, safe, '-dpr')] : []
}
