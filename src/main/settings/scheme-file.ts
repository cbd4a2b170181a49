import { readFile, stat } from 'node:fs/promises'
import { basename } from 'node:path'
import { z } from 'zod'
import { messageOf } from '../../shared/errors'
import { clamp } from '../../shared/geometry'
import { OWN_SCHEMES, type Scheme, themeOf } from '../../shared/schemes'

/** An iTerm2 file with colours for both themes takes about 30 KB. */
const MAX_BYTES = 1024 * 1024

/** What a file says. It may leave any colour out. */
type Found = Partial<Omit<Scheme, 'ansi'>> & { ansi: (string | undefined)[] }

const fraction = z.number().min(-1).max(2)
const itermColor = z.object({
  'Red Component': fraction,
  'Green Component': fraction,
  'Blue Component': fraction,
  'Color Space': z.string().optional(),
})

/** iTerm2 saves colours in Display P3, where the same figures are more vivid than in sRGB. */
function fromDisplayP3(channels: number[]): number[] {
  const [red = 0, green = 0, blue = 0] = channels.map((value) =>
    value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4,
  )
  return [
    1.22494 * red - 0.22494 * green,
    -0.04206 * red + 1.04206 * green,
    -0.01964 * red - 0.07864 * green + 1.09828 * blue,
  ].map((light) => (light <= 0.0031308 ? light * 12.92 : 1.055 * light ** (1 / 2.4) - 0.055))
}

async function readPropertyList(text: string): Promise<Record<string, unknown>> {
  // Loaded only now, because an XML parser would otherwise hold memory in every run.
  const { default: plist } = await import('plist')
  if (!/<\/plist>\s*$/.test(text)) throw new Error('it does not end with </plist>, so a part is missing')
  try {
    return z.record(z.string(), z.unknown()).parse(plist.parse(text))
  } catch (error) {
    throw new Error('its XML is not a property list of colours', { cause: error })
  }
}

async function readIterm(text: string): Promise<Found> {
  const entries = await readPropertyList(text)
  const colorOf = (name: string): string | undefined => {
    const entry = entries[`${name} Color`] ?? entries[`${name} Color (Dark)`]
    if (entry === undefined) return undefined
    const { data } = itermColor.safeParse(entry)
    if (!data) throw new Error(`"${name} Color" needs a red, a green and a blue component from 0 to 1`)
    const channels = [data['Red Component'], data['Green Component'], data['Blue Component']]
    const bytes = (data['Color Space'] === 'P3' ? fromDisplayP3(channels) : channels).map((value) =>
      Math.round(clamp(value, 0, 1) * 255),
    )
    return `#${Buffer.from(bytes).toString('hex')}`
  }
  return {
    background: colorOf('Background'),
    foreground: colorOf('Foreground'),
    cursor: colorOf('Cursor'),
    selection: colorOf('Selection'),
    selectionText: colorOf('Selected Text'),
    ansi: Array.from({ length: 16 }, (_, at) => colorOf(`Ansi ${at}`)),
  }
}

const GHOSTTY_KEYS = new Map<string, keyof Omit<Scheme, 'ansi'>>([
  ['background', 'background'],
  ['foreground', 'foreground'],
  ['cursor-color', 'cursor'],
  ['selection-background', 'selection'],
  ['selection-foreground', 'selectionText'],
])

/** A theme is a Ghostty configuration file, so its other keys are passed over. */
function readGhostty(text: string): Found {
  const found: Found = { ansi: [] }
  for (const [at, line] of text.split(/\r?\n/).entries()) {
    if (/^\s*(#|$)/.test(line)) continue
    const [, key, value = ''] = /^([\w-]+)\s*=\s*"?(.*?)"?$/.exec(line.trim()) ?? []
    if (!key)
      throw new Error(`it is neither iTerm2's XML nor a Ghostty theme: line ${at + 1} is not "key = value"`)
    const colorOf = (written: string): string => {
      const digits = /^#?((?:[0-9a-f]{3}){1,2})(\s+#.*)?$/.exec(written.toLowerCase())?.[1]
      if (!digits)
        throw new Error(`"${written.slice(0, 40)}" on line ${at + 1} is not a colour such as #1e1e2e`)
      return `#${digits.length === 3 ? digits.replace(/./g, '$&$&') : digits}`
    }
    const name = GHOSTTY_KEYS.get(key)
    // An empty value asks for the default, and `cell-…` for a colour that differs from cell to cell.
    if (name) found[name] = /^(cell-\w+)?$/.test(value) ? undefined : colorOf(value)
    if (key !== 'palette') continue
    const [, index = '', color = ''] = /^(\w+)\s*=\s*(.*)$/.exec(value) ?? []
    if (!index || !(Number(index) <= 255))
      throw new Error(`line ${at + 1} must be "palette = N=#rrggbb", with N from 0 to 255`)
    if (Number(index) < 16) found.ansi[Number(index)] = colorOf(color)
  }
  return found
}

/** Reads an iTerm2 or a Ghostty scheme. Tundra's own colours stand in for those that it leaves out. */
export async function parseScheme(bytes: Uint8Array): Promise<Scheme> {
  const text = new TextDecoder().decode(bytes).trimEnd()
  if (!text) throw new Error('it is empty')
  if (text.startsWith('bplist'))
    throw new Error('it is a binary property list. Convert it first, with "plutil -convert xml1"')
  const found = /^\s*</.test(text) ? await readIterm(text.trimStart()) : readGhostty(text)
  const { background, foreground, cursor, selection, selectionText, ansi } = found
  if (!background || !foreground)
    throw new Error(`it has no ${background ? 'foreground' : 'background'} colour`)
  const own = OWN_SCHEMES[themeOf({ background })]
  return {
    background,
    foreground,
    cursor: cursor ?? foreground,
    selection: selection ?? own.selection,
    ...(selection && selectionText ? { selectionText } : {}),
    ansi: own.ansi.map((color, at) => ansi[at] ?? color),
  }
}

/** The scheme in a file, which also gives it its name. */
export async function readSchemeFile(path: string): Promise<{ name: string; scheme: Scheme }> {
  try {
    const file = await stat(path)
    if (!file.isFile()) throw new Error('it is not a file')
    if (file.size > MAX_BYTES) throw new Error('it is larger than 1 MiB')
    const name = basename(path).replace(/\.(itermcolors|conf|ghostty|txt)$/i, '')
    return { name: name.slice(0, 100).trim() || 'Imported', scheme: await parseScheme(await readFile(path)) }
  } catch (error) {
    throw new Error(`${basename(path)} cannot be used: ${messageOf(error)}.`, { cause: error })
  }
}
