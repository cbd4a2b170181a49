import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parseChanges } from './changes'

test('any names are read from a listing, also those that look like its own fields', () => {
  const name = fc.oneof(
    fc.string({ minLength: 1 }),
    fc.constantFrom(':100644 100644 a b M', '1\t2\tx', '-\t-\t', 'a\nb'),
  )
  const file = fc.record({ path: name, oldPath: fc.option(name), added: fc.nat(), removed: fc.nat() })
  fc.assert(
    fc.property(fc.uniqueArray(file, { selector: ({ path }) => path }), (files) => {
      const raw = files.flatMap(({ path, oldPath }) =>
        oldPath ? [':100644 100644 a b R90', oldPath, path] : [':100644 100644 a b M', path],
      )
      const counts = files.flatMap(({ path, oldPath, added, removed }) =>
        oldPath ? [`${added}\t${removed}\t`, oldPath, path] : [`${added}\t${removed}\t${path}`],
      )
      expect(parseChanges([...raw, ...counts])).toMatchObject(files)
    }),
  )
})
