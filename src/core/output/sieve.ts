/** Enough of a text to rule out nearly every block. */
const MOST_CHARACTERS = 24
const SAMPLE_LENGTH = 16 * 1024

/** Matches whatever `plainLine` may remove from between two characters, and a little more. */
const INVISIBLE = String.raw`(?:\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_k][^\x07\x1b\n]*|[ -/]*[0-~])|[\0-\x07\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f])*`

export const escapeRegex = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')

const spread = (characters: string[], flags: string): RegExp =>
  new RegExp(characters.map(escapeRegex).join(INVISIBLE), flags)

/** `indexOf` jumps between the places of one rare character much faster than an expression scans. */
function anchoredTest(characters: string[], flags: string, sample: string): (raw: string) => boolean {
  // Only in ASCII are upper and lower case the only two forms. The last two characters lead to too little.
  const candidates = characters.slice(0, -2).flatMap((character, at) => {
    const forms = [...new Set([character.toLowerCase(), character.toUpperCase()])]
    const count = forms.reduce((sum, form) => sum + sample.split(form).length - 1, 0)
    return character < '\x80' ? { at, forms, count } : []
  })
  const [rarest] = candidates.sort((a, b) => a.count - b.count)
  if (!rarest) return () => true
  const rest = spread(characters.slice(rarest.at), `${flags}y`)
  // Most places are ruled out by the printable ASCII character that follows, without the expression.
  const next = characters[rarest.at + 1]!.toLowerCase().charCodeAt(0)
  const rulesOut = (code: number): boolean => code >= 0x20 && code < 0x7f && (code | 0x20) !== (next | 0x20)
  return (raw) =>
    rarest.forms.some((form) => {
      for (let at = raw.indexOf(form); at >= 0; at = raw.indexOf(form, at + 1)) {
        if (rulesOut(raw.charCodeAt(at + 1))) continue
        rest.lastIndex = at
        if (rest.test(raw)) return true
      }
      return false
    })
}

/** Gives a quick test of raw output, which is false only if its plain text cannot hold `text`. */
export function createSieve(text: string, flags: string): (raw: string) => boolean {
  const characters = Array.from(text).slice(0, MOST_CHARACTERS)
  const whole = spread(characters, flags)
  let anchored: ((raw: string) => boolean) | undefined
  return (raw) => {
    if (raw.length >= SAMPLE_LENGTH) anchored ??= anchoredTest(characters, flags, raw.slice(0, SAMPLE_LENGTH))
    // A backspace removes text, so anything may lie between two characters.
    return raw.includes('\b') || ((anchored?.(raw) ?? true) && whole.test(raw))
  }
}
