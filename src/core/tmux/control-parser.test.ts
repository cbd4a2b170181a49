import fc from 'fast-check'
import { expect, test } from 'vitest'
import { damaged, splitAt } from '../testing/damage'
import { type ControlEvent, ControlParser } from './control-parser'

function parse(chunks: Buffer[]) {
  const events: ControlEvent[] = []
  const parser = new ControlParser((event) => events.push(event))
  for (const chunk of chunks) parser.push(chunk)
  return events
}

const escaped = (bytes: Buffer) =>
  Buffer.from(
    [...bytes].flatMap((byte) =>
      byte < 32 || byte === 92 ? [...Buffer.from(`\\${byte.toString(8).padStart(3, '0')}`)] : byte,
    ),
  )

function encode(event: ControlEvent, number: number) {
  if (event.type === 'output') {
    const head = number % 2 ? `%output ${event.pane} ` : `%extended-output ${event.pane} ${number} : `
    return Buffer.concat([Buffer.from(head), escaped(event.bytes), Buffer.from('\r\n')])
  }
  if (event.type === 'notification') return Buffer.from(`%${event.name} ${event.argument}\r\n`)
  if (event.type !== 'reply') throw new Error(`tmux writes no ${event.type}`)
  const guard = `1700000000 ${number} ${Number(event.ours)}`
  return Buffer.from(
    [`%begin ${guard}`, ...event.text.split('\n'), `%${event.ok ? 'end' : 'error'} ${guard}`, ''].join(
      '\r\n',
    ),
  )
}

const replyLine = fc.oneof(
  fc.constantFrom('%end 1 2 1', '%output %1 x', '%begin 1 1 1', '%exit', ''),
  fc.string({ unit: 'grapheme' }),
)
const anyEvent = fc.oneof(
  fc.record({
    type: fc.constant('output'),
    pane: fc.nat(999).map((n) => `%${n}`),
    bytes: fc.uint8Array().map((bytes) => Buffer.from(bytes)),
  }),
  fc.record({
    type: fc.constant('reply'),
    ok: fc.boolean(),
    ours: fc.boolean(),
    text: fc.array(replyLine).map((lines) => lines.join('\n')),
  }),
  fc.record({
    type: fc.constant('notification'),
    name: fc.constantFrom('pause', 'sessions-changed'),
    argument: fc.string(),
  }),
) as fc.Arbitrary<ControlEvent>

test('gives the events that were sent, however its input is split', () => {
  fc.assert(
    fc.property(fc.array(anyEvent), fc.array(fc.nat(), { maxLength: 60 }), (events, cuts) => {
      const bytes = Buffer.concat([
        Buffer.from('\x1bP1000p'),
        Buffer.from('%session-changed $0 hub\r\n'),
        ...events.map(encode),
      ])
      const found = parse(splitAt(bytes, cuts)).filter(
        (event) => !(event.type === 'stray-end' && event.isInReply),
      )
      expect(found.slice(1)).toEqual(events.map((event) => ({ ...event })))
    }),
    { numRuns: 500 },
  )
})

const STREAM = [
  '\x1bP1000p%begin 1798214400 265 0',
  '%end 1798214400 265 0',
  '%session-changed $0 hub',
  String.raw`%extended-output %3 12 : \033[31mred\033[0m\015\012日本\134`,
  '%begin 1798214401 270 1',
  "can't find pane: %9",
  '%error 1798214401 270 1',
  String.raw`%output %1 $ \007`,
  '%pause %3',
  '',
].join('\r\n')

test('a damaged control stream gives the same events for any split, and recovers once no reply is open', () => {
  fc.assert(
    fc.property(damaged(STREAM), fc.array(fc.nat()), (bytes, cuts) => {
      const guards = [...bytes.toString().matchAll(/%begin (\d+ \d+ \d+)/g)].map(([, guard]) => guard)
      const ending = ['', ...guards.map((guard) => `%end ${guard}`), '%output %7 good', ''].join('\r\n')
      const stream = Buffer.concat([bytes, Buffer.from(ending)])
      const events = parse(splitAt(stream, cuts))
      expect(events).toEqual(parse([stream]))
      expect(events.at(-1)).toEqual({ type: 'output', pane: '%7', bytes: Buffer.from('good') })
    }),
  )
})

test('only three octal digits after a backslash stand for a byte', () => {
  const text = fc.string({ unit: fc.constantFrom('\\', '\\', '0', '1', '3', '7', '8', 'x'), size: 'medium' })
  fc.assert(
    fc.property(text, (escaped) => {
      const expected = escaped.replace(/\\([0-3][0-7]{2})/g, (_, code) =>
        String.fromCharCode(parseInt(code, 8)),
      )
      expect(parse([Buffer.from(`%output %1 ${escaped}\r\n`)])).toEqual([
        { type: 'output', pane: '%1', bytes: Buffer.from(expected, 'latin1') },
      ])
    }),
  )
})

test('a reply whose first line was garbled is reported as damage', () => {
  const stream = STREAM.replace('%begin 1798214401', '%begin 17982Connection reset14401')
  expect(parse([Buffer.from(stream)])).toContainEqual({ type: 'stray-end', isInReply: false })
})
