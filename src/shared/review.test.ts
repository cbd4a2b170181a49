import fc from 'fast-check'
import { expect, test } from 'vitest'
import { anchorAt, findAnchor } from './review'

const someLines = fc.array(fc.constantFrom('', '}', 'return', 'a = 1', 'b = 2'), { maxLength: 12 })

test('a comment follows its line through any edit above and below it', () => {
  fc.assert(
    fc.property(someLines, someLines, someLines, someLines, (above, below, newAbove, newBelow) => {
      const anchor = anchorAt([...above, 'the line', ...below], above.length + 1)
      expect(findAnchor(anchor, [...newAbove, '    the line', ...newBelow])).toEqual({
        line: newAbove.length + 1,
        isOutdated: false,
      })
      const rest = [...newAbove, ...newBelow, '']
      const { line, isOutdated } = findAnchor(anchor, rest)
      expect([isOutdated, line >= 1 && line <= rest.length]).toEqual([true, true])
    }),
  )
})

test('in a file that has not changed, a comment stays on its line, however common that is', () => {
  fc.assert(
    fc.property(someLines, fc.nat(), (some, pick) => {
      const lines = [...some, '']
      const line = (pick % lines.length) + 1
      expect(findAnchor(anchorAt(lines, line), lines)).toEqual({ line, isOutdated: false })
    }),
  )
})

test('among equal lines, the neighbours decide', () => {
  const anchor = anchorAt(['a() {', 'return', '}', 'b() {', 'return', '}'], 2)
  expect(findAnchor(anchor, ['b() {', 'return', '}', 'a() {', 'return', '}']).line).toBe(5)
})
