import fc from 'fast-check'
import { expect, test } from 'vitest'
import { type ControlEvent, ControlParser } from './control-parser'

function parse(chunks: Buffer[]) {
  const events: ControlEvent[] = []
  const parser = new ControlParser((event) => events.push(event))
  for (const chunk of chunks) parser.push(chunk)
  return events
}

function split(bytes: Buffer, cuts: number[]) {
  const points = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length]
  return points.slice(1).map((end, at) => bytes.subarray(points[at], end))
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
      expect(parse(split(bytes, cuts)).slice(1)).toEqual(events.map((event) => ({ ...event })))
    }),
    { numRuns: 500 },
  )
})

test('gives the same events for any split of arbitrary bytes, and never throws', () => {
  const piece = fc.oneof(
    fc
      .constantFrom('%begin 1 1 1', '%end 1 1 1', '%output %1 ', '\\', '\\01', '\r', '\n')
      .map((text) => Buffer.from(text)),
    fc.uint8Array(),
  )
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 40 }), fc.array(fc.nat()), (pieces, cuts) => {
      const bytes = Buffer.concat(pieces)
      expect(parse(split(bytes, cuts))).toEqual(parse([bytes]))
    }),
    { numRuns: 500 },
  )
})
