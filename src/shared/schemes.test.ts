import { expect, test } from 'vitest'
import licenses from '../../assets/licenses/colour-schemes.txt?raw'
import manual from '../../docs/appearance.md?raw'
import { allSchemes, findScheme, OWN_SCHEMES, schemeFor, schemeSchema, themeOf } from './schemes'
import { checkSettings, defaultSettings } from './settings'

test.each(allSchemes({}))(
  '%s is whole and legible, and has its licence and its line in the manual',
  (name, scheme) => {
    expect(schemeSchema.parse(scheme)).toEqual(scheme)
    // Shells show their suggestions in bright black.
    expect([scheme.selection, scheme.cursor, scheme.ansi[8]]).not.toContain(scheme.background)
    expect(themeOf({ background: scheme.selection })).toBe(themeOf(scheme))
    expect(manual).toContain(`| ${name} |`)
    expect(licenses).toContain(name.replace(/^Tundra.*/, 'Tundra'))
  },
)

test('a name is read as it was meant, and an unknown one gives Tundra’s own scheme', () => {
  expect(findScheme('rose-pine', {})?.[0]).toBe('Rosé Pine')
  expect(findScheme('nord', { nord: OWN_SCHEMES.light })).toEqual(['nord', OWN_SCHEMES.light])
  for (const lightScheme of ['Nope', 'constructor'])
    expect(schemeFor('light', { ...defaultSettings, lightScheme })).toBe(OWN_SCHEMES.light)
})

test('a scheme in the settings holds nothing but colours', () => {
  const mine = { ...OWN_SCHEMES.dark, background: '#000000,blink' }
  const { values, problems } = checkSettings({ importedSchemes: { mine } })
  expect(values).toEqual({})
  expect(problems.join()).toContain('must be a colour such as #1e1e2e')
})
