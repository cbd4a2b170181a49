/** A class, an escape, a count such as `{2,}`, or any one character. */
const TOKEN = /\[(?:\\.|[^\\\]])*\]|\\.|\{\d+,?\d*\}|./gs
/** Such as `\x41`, `\k<name>` and `\12`, which go on for more characters. */
const LONG_ESCAPE = /^\\[\dcxuk]/
const QUANTIFIER = /^(?:[*+?]|\{.+)$/
const LITERAL = /^(?:[^\\^$.*+?()[\]{}|]|\\\W)$/

/**
 * For each alternative of a valid regular expression, texts that every match of it holds. `null` if there is
 * one of which nothing is certain. Groups are not looked into.
 */
export function requiredTexts(source: string): string[][] | null {
  const tokens = source.match(TOKEN) ?? []
  if (tokens.some((token) => LONG_ESCAPE.test(token))) return null
  const alternatives = [['']]
  let depth = 0
  for (const [at, token] of tokens.entries()) {
    const texts = alternatives.at(-1)!
    depth += Number(token === '(') - Number(token === ')')
    if (depth > 0) continue
    if (token === '|') alternatives.push([''])
    else if (!LITERAL.test(token) || QUANTIFIER.test(tokens[at + 1] ?? '')) texts.push('')
    else texts.push(texts.pop()! + token.at(-1))
  }
  const required = alternatives.map((texts) => texts.filter(Boolean))
  return required.every((texts) => texts.length > 0) ? required : null
}
