import fc from 'fast-check'
import { expect } from 'vitest'
import { MAX_REPLY_BYTES, type Page } from '../../shared/output'
import { test } from '../testing/fixtures'
import { openLog } from './log'
import { plainLog, readLines, readPage } from './read'
import { collect, logOf, startWriter } from './testing/log-rig'

const MOST_BYTES = 1024

/** What a program writes, and the text that it stands for. */
const piece = fc.oneof(
  fc.stringMatching(/^[a-z]{1,40}$/).map((text) => [text, text] as const),
  fc.constantFrom<readonly [string, string]>(
    ['\r\n', '\n'],
    ['\n', '\n'],
    ['日😀', '日😀'],
    ['\x1b[31m', ''],
  ),
)
const step = fc.record({
  bytes: fc.integer({ min: 1, max: 300 }),
  length: fc.integer({ min: 1, max: 30 }),
  line: fc.integer({ min: -30, max: 120 }),
})

/** The lines that the first `end` bytes stand for. */
function modelLines(pieces: (readonly [string, string])[], end: number) {
  let [text, room] = ['', end]
  for (const [raw, plain] of pieces) {
    if (raw !== plain) text += Buffer.byteLength(raw) <= room ? plain : ''
    else text += new TextDecoder().decode(Buffer.from(raw).subarray(0, room), { stream: true })
    room = Math.max(0, room - Buffer.byteLength(raw))
  }
  const lines = text.split('\n')
  return lines.at(-1) ? lines : lines.slice(0, -1)
}

test('pages, cursors, snapshots and eviction agree with a simple model', async ({ installation }) => {
  let evictions = 0
  const scenario = fc.tuple(
    fc.array(piece, { minLength: 300, maxLength: 400 }),
    fc.array(step, { minLength: 4, maxLength: 16, size: 'max' }),
  )
  const property = fc.asyncProperty(scenario, async ([pieces, steps]) => {
    const raw = Buffer.from(pieces.map(([bytes]) => bytes).join(''))
    const writer = await startWriter(installation, { blockBytes: 1, mostBytes: MOST_BYTES })
    const { session } = writer
    const newlinesBefore = (byte: number) => raw.subarray(0, byte).filter((value) => value === 10).length
    const followed: string[] = []
    let [written, cursor, mark] = [0, null as string | null, null as string | null]

    for (const { bytes, length, line } of steps) {
      await writer.write(raw.subarray(written, (written = Math.min(written + bytes, raw.length))))
      const model = modelLines(pieces, written)

      // A reader that keeps up sees each character once, however the pages fall.
      for (let remaining = 1; remaining > 0;) {
        const page = await readPage(session, { cursor }, { length })
        for (const [at, text] of page.lines.entries()) {
          followed[page.firstLine + at] = (followed[page.firstLine + at] ?? '') + text
        }
        ;[cursor, remaining] = [page.snapshot, page.remainingLines]
      }
      mark ??= cursor
      expect(followed).toEqual(model)

      const page = await readPage(session, { line }, { length })
      const asked = line < 0 ? model.length + line : line
      const first = Math.min(Math.max(asked, page.evictedLines), model.length)
      // The oldest line kept may have lost its beginning.
      const whole = Number(page.evictedBytes > 0 && first === page.evictedLines)
      expect(page).toMatchObject({
        firstLine: first,
        totalLines: model.length,
        evictedLines: newlinesBefore(page.evictedBytes),
        remainingLines: Math.max(0, model.length - first - length),
      })
      expect(page.lines.slice(whole)).toEqual(model.slice(first + whole, first + length))
      expect(written - page.evictedBytes).toBeLessThanOrEqual(MOST_BYTES)
    }

    await writer.end()
    const { start } = await openLog(session)
    const [, byte = 0, line = 0] = mark!.split('.').map(Number)
    const since = await readPage(session, { since: mark! })
    expect(since.evictedBytes).toBe(Math.max(0, start.byte - byte))
    expect(since.evictedLines).toBe(Math.max(0, start.line - line))
    expect(since.lines.slice(1)).toEqual(modelLines(pieces, written).slice(since.firstLine + 1))
    const saved = (await collect(plainLog(session))).join('').replace(/\n$/, '').split('\n')
    expect(saved.slice(1)).toEqual(modelLines(pieces, written).slice(start.line + 1))
    evictions += Number(start.byte > 0)
  })
  await fc.assert(property, { numRuns: 30, endOnFailure: true })
  expect(evictions).toBeGreaterThan(0)
})

test('a line larger than a reply comes in pieces that add up to it', async ({ installation }) => {
  const long = '日"\x1b[1mx'.repeat(400_000)
  const session = await logOf(installation, `before\r\n${long}\r\nafter\r\n`)
  const pages: Page[] = [await readLines(session, 1, 10)]
  while (pages.at(-1)!.truncated) pages.push(await readPage(session, { since: pages.at(-1)!.snapshot }))

  expect(pages.length).toBeGreaterThan(2)
  expect(pages.map(({ firstLine }) => firstLine)).toEqual(pages.map(() => 1))
  expect(pages.map(({ lines }) => lines[0]).join('') === '日"x'.repeat(400_000)).toBe(true)
  expect(pages.at(-1)).toMatchObject({ remainingLines: 0, totalLines: 3 })
  expect(pages.at(-1)!.lines[1]).toBe('after')
  for (const page of pages)
    expect(Buffer.byteLength(JSON.stringify(page))).toBeLessThanOrEqual(MAX_REPLY_BYTES)
  expect((await collect(plainLog(session))).join('') === `before\n${'日"x'.repeat(400_000)}\nafter\n`).toBe(
    true,
  )
})

test("a snapshot that is not this session's is refused by name", async ({ installation }) => {
  const [session, other] = [await logOf(installation, 'a\n'), await logOf(installation, 'b\n')]
  const { snapshot } = await readLines(other, 0, 1)
  await expect(readPage(session, { since: snapshot })).rejects.toThrow(`belongs to session ${other.id}`)
  await expect(readPage(session, { since: 'soon' })).rejects.toThrow('"soon" is not a snapshot')
  await expect(readPage(session, { since: `${session.id}.99.9` })).rejects.toThrow('past the end')
})

test('a writer that cannot write keeps draining, and leaves at the end', async ({ installation }) => {
  // A limit on file size fails writes as a full disk does.
  const writer = await startWriter(installation, { setUp: "trap '' XFSZ; ulimit -f 8" })
  const session = await writer.end('1234567\n'.repeat(1_000_000))
  const page = await readLines(session, 0, 2)
  expect(page.lines).toEqual(['1234567', '1234567'])
  expect(page.totalLines).toBeLessThan(2000)
})
