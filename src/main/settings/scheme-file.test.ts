import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect } from 'vitest'
import { test } from '../../core/testing/fixtures'
import { OWN_SCHEMES, type Scheme, schemeSchema } from '../../shared/schemes'
import { parseScheme, readSchemeFile } from './scheme-file'

const parse = (text: string) => parseScheme(Buffer.from(text))

const asGhostty = (scheme: Scheme): string => `# A comment
${scheme.ansi.map((color, at) => `palette = ${at}=${color}`).join('\n')}
background = ${scheme.background.slice(1)}
foreground="${scheme.foreground.toUpperCase()}"

cursor-color = ${scheme.cursor}
cursor-text = cell-background
selection-background = ${scheme.selection}
selection-foreground = ${scheme.selectionText}
`

function itermEntry(name: string, color: string, space = 'sRGB'): string {
  const components = ['Red', 'Green', 'Blue'].map(
    (channel, at) =>
      `<key>${channel} Component</key><real>${parseInt(color.slice(1 + at * 2, 3 + at * 2), 16) / 255}</real>`,
  )
  return `<key>${name}</key>\n<dict><key>Color Space</key><string>${space}</string>${components.join('\n\t')}</dict>`
}

const plist = (...entries: string[]): string => `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
<!-- A comment -->
${entries.join('\n')}
</dict>
</plist>
`

const asIterm = (scheme: Scheme): string =>
  plist(
    ...scheme.ansi.map((color, at) => itermEntry(`Ansi ${at} Color`, color)),
    itermEntry('Background Color', scheme.background),
    itermEntry('Foreground Color', scheme.foreground),
    itermEntry('Cursor Color', scheme.cursor),
    itermEntry('Selection Color', scheme.selection),
    itermEntry('Selected Text Color', scheme.selectionText!),
  )

const color = fc.nat(0xffffff).map((value) => `#${value.toString(16).padStart(6, '0')}`)
const anyScheme = fc.record({
  background: color,
  foreground: color,
  cursor: color,
  selection: color,
  selectionText: color,
  ansi: fc.array(color, { minLength: 16, maxLength: 16 }),
})
const anyFormat = fc.constantFrom(asGhostty, asIterm)

test('any scheme comes back from both formats, with a BOM and CRLF too', () =>
  fc.assert(
    fc.asyncProperty(anyScheme, anyFormat, async (scheme, write) => {
      expect(await parse(write(scheme))).toEqual(scheme)
      expect(await parse(`\ufeff${write(scheme).replaceAll('\n', '\r\n')}`)).toEqual(scheme)
    }),
    { seed: 1, numRuns: 30 },
  ))

test('a file with a piece cut out gives a whole scheme, or an error of ours', () =>
  fc.assert(
    fc.asyncProperty(anyScheme, anyFormat, fc.nat(), fc.nat(300), async (scheme, write, place, length) => {
      const text = write(scheme)
      const at = place % text.length
      const outcome = await parse(text.slice(0, at) + text.slice(at + length)).then(
        (read) => (schemeSchema.safeParse(read).success ? 'whole' : 'broken'),
        (error: Error) => error.message,
      )
      expect(outcome).toMatch(/^(whole$|its? |line \d|".*" (on line \d|needs))/)
    }),
    { seed: 1, numRuns: 100 },
  ))

test('colours that a file leaves out are Tundra’s own, for a background like it', async () => {
  expect(
    await parse(
      'background = #fed\nforeground = 123\npalette = 1=#aa0000\npalette = 200=#000000\nfont-size = 12',
    ),
  ).toEqual({
    background: '#ffeedd',
    foreground: '#112233',
    cursor: '#112233',
    selection: OWN_SCHEMES.light.selection,
    ansi: OWN_SCHEMES.light.ansi.with(1, '#aa0000'),
  })
})

test('Display P3 is turned into sRGB, and a file may have only the colours of one theme', async () => {
  const text = plist(
    itermEntry('Background Color (Dark)', '#808080', 'P3'),
    itermEntry('Foreground Color (Dark)', '#ea3323', 'P3'),
  )
  expect(await parse(text)).toMatchObject({ background: '#808080', foreground: '#ff0000' })
})

test.for([
  ['', 'it is empty'],
  ['bplist00\x01', 'binary property list'],
  ['{ "background": "#000000" }', 'nor a Ghostty theme: line 1 is not "key = value"'],
  ['\nbackground = #12345', '"#12345" on line 2 is not a colour'],
  ['palette = #000000', 'line 1 must be "palette = N=#rrggbb"'],
  ['palette = 256=#000000', 'with N from 0 to 255'],
  ['background = #000000', 'it has no foreground colour'],
  [plist(), 'it has no background colour'],
  [plist().slice(0, -12), 'a part is missing'],
  ['<plist><array/></plist>', 'not a property list of colours'],
  [plist('<key>Ansi 3 Color</key><string>red</string>'), '"Ansi 3 Color" needs a red, a green and a blue'],
])('a bad file says what is wrong: %#', ([text, cause]) => expect(parse(text!)).rejects.toThrow(cause))

test('a scheme is named after its file, and so is an error', async ({ sandbox }) => {
  const path = join(sandbox.home, 'Night 2.0.itermcolors')
  writeFileSync(path, asIterm({ ...OWN_SCHEMES.dark, selectionText: '#ffffff' }))
  expect(await readSchemeFile(path)).toMatchObject({ name: 'Night 2.0', scheme: OWN_SCHEMES.dark })
  writeFileSync(path, Buffer.alloc(2 << 20))
  await expect(readSchemeFile(path)).rejects.toThrow(
    'Night 2.0.itermcolors cannot be used: it is larger than 1 MiB.',
  )
  await expect(readSchemeFile(sandbox.home)).rejects.toThrow('it is not a file')
})
