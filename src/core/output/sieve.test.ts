import fc from 'fast-check'
import { expect, test } from 'vitest'
import { createMatcher } from './matcher'
import { plainLines } from './plain-text'
import { createSieve, escapeRegex, requiredTexts } from './sieve'
import { anyOutput, anyOutputOnRows, LETTERS } from './testing/any-output'

const anyLog = fc.oneof(anyOutput, anyOutputOnRows)

async function expectSameAsEveryLine(bytes: Buffer, text: string, regex: boolean, matchCase: boolean) {
  const pattern = new RegExp(regex ? text : escapeRegex(text), matchCase ? '' : 'i')
  const lines = plainLines(bytes.toString())
  if (!lines.at(-1)) lines.pop()
  const expected = lines.flatMap((line, index) => (pattern.test(line) ? { index, text: line } : []))
  const done = new AbortController()
  const found = await createMatcher(
    { text, regex, matchCase },
    done.signal,
  )(bytes).finally(() => done.abort())
  expect(found).toMatchObject(expected)
}

test('any piece of the plain text is found, in every line that has it and in any case', async () => {
  await fc.assert(
    fc.asyncProperty(anyLog, fc.nat(), fc.nat(8), fc.boolean(), (bytes, at, length, matchCase) => {
      const plain = plainLines(bytes.toString()).join('') || 'a'
      const piece = plain.slice(at % plain.length).slice(0, length + 1)
      return expectSameAsEveryLine(bytes, matchCase ? piece : piece.toUpperCase(), false, matchCase)
    }),
  )
})

test('a regular expression finds the same lines as if it were tried on each', async () => {
  const syntax = String.raw`| ? * + . ^ $ {0,2} {1} { } ] (a|b) (?!a) (?:(b)|[)]) [ab|] [^\]] \b \w \x61 \. \| \1`
  const part = fc.oneof(
    fc.constantFrom(...LETTERS),
    fc.constantFrom('a', 'b'),
    fc.constantFrom(...syntax.split(' ')),
  )
  const isValid = (source: string) => {
    try {
      return Boolean(new RegExp(source))
    } catch {
      return false
    }
  }
  const source = fc.string({ unit: part, minLength: 1, maxLength: 5 }).filter(isValid)
  await fc.assert(
    fc.asyncProperty(anyLog, source, fc.boolean(), (bytes, text, matchCase) =>
      expectSameAsEveryLine(bytes, text, true, matchCase),
    ),
  )
})

test('ordinary lines are ruled out, for a text and for an expression', () => {
  const raw = '\x1b[32minfo\x1b[0m request 1 completed in 2 ms\r\n'.repeat(700)
  const required = requiredTexts(String.raw`request \d+ (has )?failed|\brefused?`)!
  expect(required).toEqual([['request ', ' ', 'failed'], ['refuse']])
  expect(createSieve(required, 'i')(`${raw}Refused\r\n`)).toEqual([raw.length])
})
