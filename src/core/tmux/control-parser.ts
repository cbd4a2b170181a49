export type ControlEvent =
  | { type: 'output'; pane: string; bytes: Buffer }
  /** `ours` is false for the reply to the attach itself. */
  | { type: 'reply'; ok: boolean; ours: boolean; text: string }
  | { type: 'notification'; name: string; argument: string }
  /** The end of a reply that is not open. Inside another reply, it may be no more than captured text. */
  | { type: 'stray-end'; isInReply: boolean }

const NEWLINE = 0x0a
const RETURN = 0x0d
const BACKSLASH = 0x5c
const ZERO = 0x30
const OPENING = '\x1bP1000p'
const OUTPUT_HEAD = /^%output (%\d+) |^%extended-output (%\d+) [^:]*: /
const GUARD = /^\d+ \d+ \d+$/
const ANY_END = /^%(end|error) \d+ \d+ \d+$/
const LONGEST_HEAD = 64

/** tmux writes control characters and the backslash as three octal digits. */
function unescapeOutput(escaped: Buffer): Buffer {
  const bytes = Buffer.allocUnsafe(escaped.length)
  let length = 0
  for (let at = 0; at < escaped.length; at++) {
    let byte = escaped[at]!
    if (byte === BACKSLASH && at + 3 < escaped.length) {
      const high = escaped[at + 1]! - ZERO
      const middle = escaped[at + 2]! - ZERO
      const low = escaped[at + 3]! - ZERO
      if (((high & ~3) | ((middle | low) & ~7)) === 0) {
        byte = high * 64 + middle * 8 + low
        at += 3
      }
    }
    bytes[length++] = byte
  }
  return bytes.subarray(0, length)
}

/** Turns what `tmux -CC` writes into events. It works on bytes, because tmux splits UTF-8 across lines. */
export class ControlParser {
  private unfinished: Buffer[] = []
  private reply: { guard: string; lines: string[] } | null = null

  constructor(private readonly emit: (event: ControlEvent) => void) {}

  push(chunk: Buffer): void {
    let start = 0
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      const piece = chunk.subarray(start, end)
      const line = this.unfinished.length > 0 ? Buffer.concat([...this.unfinished, piece]) : piece
      this.unfinished = []
      start = end + 1
      this.takeLine(line.at(-1) === RETURN ? line.subarray(0, -1) : line)
    }
    if (start < chunk.length) this.unfinished.push(chunk.subarray(start))
  }

  private takeLine(line: Buffer): void {
    if (this.reply) return this.takeReplyLine(this.reply, line.toString())

    const head = OUTPUT_HEAD.exec(line.toString('latin1', 0, LONGEST_HEAD))
    if (head) {
      const bytes = unescapeOutput(line.subarray(head[0].length))
      return this.emit({ type: 'output', pane: head[1] ?? head[2] ?? '', bytes })
    }

    const text = line.toString().split(OPENING).at(-1) ?? ''
    const [, name, argument = ''] = /^%(\S+) ?(.*)$/s.exec(text) ?? []
    if (name === 'begin' && GUARD.test(argument)) this.reply = { guard: argument, lines: [] }
    else if ((name === 'end' || name === 'error') && GUARD.test(argument))
      this.emit({ type: 'stray-end', isInReply: false })
    else if (name) this.emit({ type: 'notification', name, argument })
  }

  // Captured text is not escaped and can look like anything, so only the whole guard ends a reply.
  private takeReplyLine({ guard, lines }: { guard: string; lines: string[] }, text: string): void {
    const ok = text === `%end ${guard}`
    if (!ok && text !== `%error ${guard}`) {
      if (ANY_END.test(text)) this.emit({ type: 'stray-end', isInReply: true })
      return void lines.push(text)
    }
    this.reply = null
    this.emit({ type: 'reply', ok, ours: guard.endsWith(' 1'), text: lines.join('\n') })
  }
}
