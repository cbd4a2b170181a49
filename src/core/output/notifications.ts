// The notifications that programs send with OSC 9, 777 and 99. tmux drops them, so they are read from the log.
import { boundedLine } from '../../shared/one-line'
import { type LogSource, readRange, withLog } from './log'

export const LONGEST_NOTIFICATION = 300

const OSC = Buffer.from('\x1b]')
/** A sequence that is longer than this is passed over. */
const LONGEST_SEQUENCE = 16_384
const SEQUENCE = /^\x1b\](9|99|777);([^\x07\x18\x1a\x1b]*)(\x07|\x1b\\|\x1b?$)/
/** ConEmu's commands share OSC 9. `9;4` is a progress bar, and `9;9` a folder. */
const CONEMU_COMMAND = /^([1-9]|1[0-2])(;|$)/

/** How far one session's output has been searched. */
export interface Scan {
  byte: number
  /** The parts of an OSC 99 notification whose last part has yet to come. */
  draft?: { id: string; title: string; body: string }
}

const joined = (title: string, body: string): string => [title, body].filter((part) => part.trim()).join(': ')

/** Adds a part of kitty's `key=value:key=value;payload` to the draft. Gives the text once it is complete. */
function addKittyPart(scan: Scan, data: string): string {
  const [metadata = '', ...rest] = data.split(';')
  const keys = new Map(metadata.split(':').map((pair) => [pair.slice(0, 1), pair.slice(2)]))
  const [id, part] = [keys.get('i') ?? '', keys.get('p') ?? 'title']
  if (['?', 'close', 'alive'].includes(part)) return ''
  const draft = scan.draft?.id === id ? scan.draft : { id, title: '', body: '' }
  const payload = keys.get('e') === '1' ? Buffer.from(rest.join(''), 'base64').toString() : rest.join(';')
  if (part === 'title' || part === 'body') draft[part] = (draft[part] + payload).slice(0, LONGEST_SEQUENCE)
  scan.draft = keys.get('d') === '0' ? draft : undefined
  return scan.draft ? '' : joined(draft.title, draft.body)
}

function textOf(scan: Scan, code: string, data: string): string {
  if (code === '9') return CONEMU_COMMAND.test(data) ? '' : data
  if (code === '99') return addKittyPart(scan, data)
  const [command, title = '', ...body] = data.split(';')
  return command === 'notify' ? joined(title, body.join(';')) : ''
}

/** The notifications in `bytes`, which start at `scan.byte`. Moves the scan on, up to any unfinished sequence. */
export function findNotifications(scan: Scan, bytes: Buffer): string[] {
  const texts: string[] = []
  let end = bytes.at(-1) === OSC[0] ? bytes.length - 1 : bytes.length
  for (let at = bytes.indexOf(OSC); at >= 0; at = bytes.indexOf(OSC, at + 1)) {
    const head = bytes.toString('latin1', at + OSC.length, at + OSC.length + 4)
    const isCut = at + LONGEST_SEQUENCE > bytes.length
    if (/^(9{0,2}|7{1,3})$/.test(head)) end = at
    if (!/^(9|99|777);/.test(head)) continue
    const next = bytes.indexOf(OSC, at + 1)
    const limit = Math.min(at + LONGEST_SEQUENCE, next < 0 ? bytes.length : next + OSC.length)
    const [, code, data = '', ending] = SEQUENCE.exec(bytes.toString('utf8', at, limit)) ?? []
    if (!code) continue
    if (ending === '\x07' || ending === '\x1b\\') texts.push(textOf(scan, code, data))
    else if (isCut) end = at
  }
  scan.byte += end
  return texts.map((text) => boundedLine(text, LONGEST_NOTIFICATION)).filter(Boolean)
}

/** The notifications that a session has sent since the last call with this scan. Reads the last `mostBytes` at most. */
export function readNotifications(session: LogSource, scan: Scan, mostBytes: number): Promise<string[]> {
  return withLog(session, async (log) => {
    const { start, endByte } = log
    const from = Math.min(endByte, Math.max(scan.byte, start.byte, endByte - mostBytes))
    const bytes = await readRange(log, from, endByte)
    scan.byte = from
    return findNotifications(scan, bytes)
  })
}
