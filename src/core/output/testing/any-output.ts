import fc from 'fast-check'

export const LETTERS = Array.from('abuAB 1%#éÉςσΣяЯв日😀')

/** What shells and programs really print between letters, whole and in part. */
const SEQUENCES = [
  ['\r\n', '\r\n', '\n', '\r', '\b', '\t', '\x07', '\x7f', '\u0085', '\u009b1m'],
  ['\x1b[31m', '\x1b[0m', '\x1b[K', '\x1b[2K', '\x1b[G', '\x1b(B', '\x1b', '\x1b[', '\x1b]', '\x1b\\'],
  ['\x1b]0;title\x07', '\x1b]133;B\x07', ' \r', `\x1b[7m%\x1b[0m${' '.repeat(12)}\r \r`],
].flat()

const text = (choices: string[]): fc.Arbitrary<Uint8Array> =>
  fc.constantFrom(...choices).map((choice) => Buffer.from(choice))

export const anyOutput: fc.Arbitrary<Buffer> = fc
  .array(
    fc.oneof(
      { weight: 6, arbitrary: text(LETTERS) },
      { weight: 3, arbitrary: text(SEQUENCES) },
      { weight: 1, arbitrary: fc.uint8Array({ maxLength: 3 }) },
    ),
    { maxLength: 60, size: 'max' },
  )
  .map((pieces) => Buffer.concat(pieces))

const ROW_MOVES = ['\x1b[H', '\x1b[2;2H', '\x1b[3d', '\x1b[B']

/** Here text may also be written over earlier rows, so it need not be shown in the order in which it was printed. */
export const anyOutputOnRows: fc.Arbitrary<Buffer> = fc
  .array(
    fc.oneof(
      anyOutput.map((bytes) => bytes.subarray(0, 12)),
      text(ROW_MOVES),
    ),
    { maxLength: 12 },
  )
  .map((pieces) => Buffer.concat(pieces))
