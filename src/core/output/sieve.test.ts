import fc from 'fast-check'
import { expect, test } from 'vitest'
import { createSieve } from './sieve'

const FILLER = 'request 1 completed in 2 ms\r\n'.repeat(700)

test('the sieve never rules out a text that is there, in any case and across colours', () => {
  const character = fc.constantFrom(...Array.from('abuKZ@`[{ 1.é日'))
  const drawn = fc.tuple(character, fc.boolean(), fc.constantFrom('', '', '\x1b[31m', '\x1b]0;x\x07', '\x07'))
  fc.assert(
    fc.property(fc.array(drawn, { minLength: 1, maxLength: 30 }), (parts) => {
      const raw = parts
        .map(([shown, isUpper, after]) => (isUpper ? shown.toUpperCase() : shown) + after)
        .join('')
      const mayHold = createSieve(parts.map(([shown]) => shown).join(''), 'i')
      expect(mayHold(FILLER + raw)).toBe(true)
    }),
    { numRuns: 500 },
  )
  expect(createSieve('refused', 'i')(FILLER)).toBe(false)
})
