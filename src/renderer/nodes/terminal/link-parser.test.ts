import headless from '@xterm/headless'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { links } from '../../../shared/bridge/links'
import { lineAt } from './line-at'
import { type Neighbours, pathsAt, targetOf, urlAt } from './link-parser'

/** What a click at this index opens, on a disk that holds only `file`. */
function opened(text: string, index: number, file: string, neighbours?: Neighbours) {
  const link = pathsAt(text, index, neighbours).find(({ path }) => path === file)
  return link && { line: link.line, column: link.column }
}

const DIFF = [
  'diff --git a/src/x.ts b/src/x.ts',
  'index 1..2',
  '--- a/src/x.ts',
  '+++ b/src/x.ts',
  '@@ -9,3 +12,4 @@',
]

test.each([
  ['src/x.ts:12:5 - error TS2322', 'src/x.ts', 12, 5],
  ["src/x.ts(12,5): error TS2322: Type 'a'", 'src/x.ts', 12, 5],
  ['  File "/app/my tool.py", line 12, in <module>', '/app/my tool.py', 12, undefined],
  ['  --> src/main.rs:12:5', 'src/main.rs', 12, 5],
  ['    at run (/app/(auth)/[id]/page.tsx:12:5)', '/app/(auth)/[id]/page.tsx', 12, 5],
  ['src/x.ts:12:const a = 1', 'src/x.ts', 12, undefined],
  ['./run.sh: line 12: oops', './run.sh', 12, undefined],
  ['● Update(src/x.ts)', 'src/x.ts', undefined, undefined],
  ['I changed `Makefile`.', 'Makefile', undefined, undefined],
  ['It is in ~/notes.md.', '~/notes.md', undefined, undefined],
  ['--config=etc/a.json', 'etc/a.json', undefined, undefined],
])('%s', (text, file, line, column) => {
  expect(opened(text, text.indexOf(file) + 1, file)).toEqual({ line, column })
})

test('escapes of a shell and of git are undone', () => {
  expect(opened(String.raw`cat my\ file.txt`, 5, 'my file.txt')).toBeDefined()
  expect(opened(String.raw`+++ "b/\303\251.ts"`, 8, 'é.ts')).toBeDefined()
})

test('a diff’s headers and hunks lead to the changed line', () => {
  for (const row of [0, 2, 3, 4])
    expect(opened(DIFF[row]!, 13, 'src/x.ts', (rows) => DIFF[row + rows])).toEqual({ line: 12 })
})

test.each([
  ['(see https://a.test/x_(y)).', 'https://a.test/x_(y)'],
  ['[docs](http://a.test/?q=1&r=2#s), and', 'http://a.test/?q=1&r=2#s'],
  ['│ Local: localhost:5173/app│', 'http://localhost:5173/app'],
  ['listens on [::1]:8080.', 'http://[::1]:8080'],
  ['见 https://a.test/路。好', 'https://a.test/路'],
  ['postgres://localhost:5432/db', undefined],
  ['my.localhost:5173 is', undefined],
])('the URL in %s', (text, url) => {
  expect(urlAt(text, 13)?.target).toEqual(url && { kind: 'url', url })
})

test('a file link is a path, with its position', () => {
  expect(targetOf('file://box/a%20b/%E6%97%A5.ts#L3')).toMatchObject({
    machine: 'box',
    path: '/a b/日.ts',
    line: 3,
  })
  expect(targetOf('file:///100%.js:12:5')).toMatchObject({ path: '/100%.js', line: 12, column: 5 })
  expect(targetOf('vscode://file/a.ts:1:2')).toMatchObject({
    kind: 'path',
    path: '/a.ts',
    line: 1,
    column: 2,
  })
})

const word = fc.stringMatching(/^[a-z]{2,6}$/)
const namePart = fc.oneof(
  word,
  fc.constantFrom('my file', '日本語', '-rf', "it's", '$(x)', '[id]', '🙂', 'é'),
)
const anyPath = fc.array(namePart, { minLength: 1, maxLength: 4 }).map((parts) => `${parts.join('/')}.ts`)
const FORMS = [
  (path: string, line: number) => `${path}:${line}:5`,
  (path: string, line: number) => `${path}(${line},5): error`,
  (path: string, line: number) => `File "${path}", line ${line}, in f`,
  (path: string, line: number) => `at f (${path}:${line}:5)`,
]

test('a click on any cell of any path, however it wraps, finds the path and its line', () =>
  fc.assert(
    fc.asyncProperty(
      fc.record({
        path: anyPath,
        before: fc.array(namePart, { maxLength: 5 }),
        form: fc.constantFrom(...FORMS),
        line: fc.integer({ min: 1, max: 99_999 }),
        cols: fc.integer({ min: 7, max: 60 }),
      }),
      async ({ path, before, form, line, cols }) => {
        const terminal = new headless.Terminal({ cols, rows: 40, allowProposedApi: true })
        // The path is bold, which tells its cells from the others.
        const output = `${before.join(' ')} ${form(`\x1b[1m${path}\x1b[m`, line)}`
        await new Promise<void>((written) => terminal.write(output, written))
        const buffer = terminal.buffer.active
        let clicks = 0
        for (let row = 0; row <= buffer.cursorY; row++)
          for (let column = 0; column < cols; column++) {
            const cell = buffer.getLine(row)!.getCell(column)!
            if (!cell.isBold() || (cell.getWidth() === 1 && !cell.getChars())) continue
            const { text, index } = lineAt(buffer, cols, { row, column })
            expect(opened(text, index, path)?.line).toBe(line)
            clicks++
          }
        expect(clicks).toBeGreaterThan(3)
      },
    ),
  ))

test('any text gives only links that hold the pointer, and guesses that the service accepts', () => {
  const pieces = [
    'http://',
    'file:///',
    'a/',
    ':0',
    ':12',
    '(',
    ')',
    ' ',
    '\\',
    '\\000',
    '%00',
    '"',
    '@@ -1 +2 @@',
  ]
  const anyText = fc.array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: 'binary' })), {
    size: 'medium',
  })
  fc.assert(
    fc.property(anyText, fc.nat(), (parts, seed) => {
      const text = `${parts.join('')}x`
      const index = seed % text.length
      const [guesses, url] = [pathsAt(text, index), urlAt(text, index)]
      for (const { start, end } of [...guesses, ...(url ? [url] : [])])
        expect([start <= index, index < end, end <= text.length]).toEqual([true, true, true])
      expect(links.find.arguments.safeParse(['tabcdefg', guesses]).error).toBeUndefined()
    }),
  )
})
