import { z } from 'zod'
import { BUILT_IN_SCHEMES } from './built-in-schemes'

const color = z.string().regex(/^#[0-9a-f]{6}$/i, 'must be a colour such as #1e1e2e')

/** The colours of a terminal. */
export const schemeSchema = z.strictObject({
  background: color,
  foreground: color,
  cursor: color,
  selection: color,
  /** Without it, selected text keeps its own colour. */
  selectionText: color.optional(),
  /** The eight normal colours, and then the eight bright ones. */
  ansi: z.array(color).length(16),
})
export type Scheme = z.infer<typeof schemeSchema>

export const schemeName = z.string().trim().min(1).max(100)

export type ThemeName = 'dark' | 'light'

/** The settings that choose a scheme. */
export interface SchemeChoice {
  darkScheme: string
  lightScheme: string
  importedSchemes: Record<string, Scheme>
}

export const OWN_SCHEMES: Record<ThemeName, Scheme> = {
  dark: BUILT_IN_SCHEMES['Tundra Dark'],
  light: BUILT_IN_SCHEMES['Tundra Light'],
}

export const allSchemes = (imported: Record<string, Scheme>): [name: string, scheme: Scheme][] =>
  Object.entries({ ...BUILT_IN_SCHEMES, ...imported })

const lettersOf = (name: string): string =>
  name
    .normalize('NFD')
    .toLowerCase()
    .replace(/[\p{M}\s_-]/gu, '')

/** The scheme that a name means, whatever its case, accents and separators. */
export function findScheme(name: string, imported: Record<string, Scheme>): [string, Scheme] | undefined {
  const all = allSchemes(imported)
  return all.find(([each]) => each === name) ?? all.find(([each]) => lettersOf(each) === lettersOf(name))
}

/** The scheme that was chosen for a theme, or Tundra's own if there is none of that name. */
export const schemeFor = (theme: ThemeName, choice: SchemeChoice): Scheme =>
  findScheme(choice[`${theme}Scheme`], choice.importedSchemes)?.[1] ?? OWN_SCHEMES[theme]

/** The theme that a scheme suits, by the brightness of its background. */
export function themeOf({ background }: Pick<Scheme, 'background'>): ThemeName {
  const channel = (at: number): number => parseInt(background.slice(at, at + 2), 16)
  return 0.299 * channel(1) + 0.587 * channel(3) + 0.114 * channel(5) < 128 ? 'dark' : 'light'
}

/** The red, green and blue of colours 16 to 255, which are the same in every scheme: a cube, and then greys. */
export function extendedColor(index: number): number[] {
  if (index >= 232) return Array<number>(3).fill(8 + (index - 232) * 10)
  const level = (step: number): number => (step === 0 ? 0 : 55 + step * 40)
  return [36, 6, 1].map((divisor) => level(Math.floor((index - 16) / divisor) % 6))
}
