import type { Command } from './command'

const BUFFER = ['-b', 'capture']
const SHOW: Command = ['show-buffer', ...BUFFER]
const C_ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', r: '\r', t: '\t', v: '\v' }

/** An octal escape is one byte, which may be part of a character. */
function unescape(shown: string): string {
  const bytes = Buffer.from(shown)
    .toString('latin1')
    .replace(/\\(?:([0-7]{3})|(.))/g, (_, octal: string | undefined, letter: string) =>
      octal ? String.fromCharCode(parseInt(octal, 8)) : (C_ESCAPES[letter] ?? letter),
    )
  return Buffer.from(bytes, 'latin1').toString()
}

const isCapture = ([name]: Command): boolean => name === 'capture-pane'

function viaBuffer([name = '', ...words]: Command): Command[] {
  const flags = words.flatMap((word) => (word === '-p' ? [] : word.replace(/^-p/, '-')))
  // An empty capture leaves the buffer as it was.
  return [['set-buffer', ...BUFFER, '\n'], [name, ...flags, ...BUFFER], SHOW]
}

export interface Rewritten {
  commands: Command[]
  /** From their replies, those that the commands asked for would have had. */
  read(replies: string[]): string[]
}

/**
 * tmux 3.3a never frees what `capture-pane -p` prints to a control client, which for a scrollback is hundreds
 * of kilobytes. So each capture, which must start its flags with `-p`, is shown from a buffer instead.
 */
export function throughBuffer(asked: Command[]): Rewritten {
  if (!asked.some(isCapture)) return { commands: asked, read: (replies) => replies }
  const expanded = asked.map((command) => (isCapture(command) ? viaBuffer(command) : [command]))
  return {
    // Some versions escape what they show. A backslash tells whether this one does.
    commands: [['set-buffer', ...BUFFER, '\\'], SHOW, ...expanded.flat(), ['delete-buffer', ...BUFFER]],
    read([, backslash, ...rest]) {
      return expanded.map(({ length }) => {
        const reply = rest.splice(0, length).at(-1) ?? ''
        if (length === 1) return reply
        return (backslash === '\\' ? reply : unescape(reply)).replace(/\n$/, '')
      })
    },
  }
}
