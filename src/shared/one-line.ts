/** Control codes, and the marks that would reverse the text around this one. */
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/gu

/** A program's text as one plain line of at most `longest` characters. */
export function boundedLine(text: string, longest: number): string {
  const letters = Array.from(text.replace(UNSAFE, ' ').replace(/ +/g, ' ').trim())
  return letters.length > longest ? `${letters.slice(0, longest - 1).join('')}…` : letters.join('')
}
