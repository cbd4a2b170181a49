import fc from 'fast-check'

/** Each edit cuts some bytes out at a place, and puts there noise or a copy of another part. */
const anyEdit = fc.record({
  at: fc.nat(),
  cut: fc.oneof(fc.nat(2), fc.nat(200)),
  put: fc.oneof(
    fc.uint8Array({ maxLength: 4 }),
    fc.constantFrom('', '\n', '\0', ' ', '-', '"', '\\', '9'.repeat(400)).map((text) => Buffer.from(text)),
    fc.record({ from: fc.nat(), length: fc.nat(40) }),
  ),
})

/** Real input after a few edits, or now and then nothing but noise. */
export function damaged(...samples: (string | Buffer)[]): fc.Arbitrary<Buffer> {
  const edited = fc
    .tuple(fc.constantFrom(...samples), fc.array(anyEdit, { minLength: 1, maxLength: 4 }))
    .map(([sample, edits]) =>
      edits.reduce((bytes: Buffer, { at, cut, put }) => {
        const start = at % (bytes.length + 1)
        const piece =
          'from' in put ? bytes.subarray(put.from % (bytes.length + 1)).subarray(0, put.length) : put
        return Buffer.concat([bytes.subarray(0, start), piece, bytes.subarray(start + cut)])
      }, Buffer.from(sample)),
    )
  const noise = fc.uint8Array({ maxLength: 300, size: 'max' }).map((bytes) => Buffer.from(bytes))
  return fc.oneof({ weight: 5, arbitrary: edited }, { weight: 1, arbitrary: noise })
}

export const damagedText = (...samples: string[]): fc.Arbitrary<string> => damaged(...samples).map(String)

export function splitAt(bytes: Buffer, cuts: number[]): Buffer[] {
  const points = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length]
  return points.slice(1).map((end, at) => bytes.subarray(points[at], end))
}

/**
 * A huge run of each unit. A parser that goes over the rest again from every place in one takes minutes,
 * and so runs into the test's timeout.
 */
export const longRuns = (...units: string[]): string[] =>
  units.map((unit) => unit.repeat(250_000 / unit.length))
