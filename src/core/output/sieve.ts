import { MOVE_ENDS, MOVES } from './drawn-line'
import { ROW_MOVE, ROW_MOVE_ENDS } from './drawn-screen'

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

/** Enough of a text to rule out nearly every line. */
const MOST_CHARACTERS = 24
const SAMPLE_LENGTH = 16 * 1024
/** Trying the expression at a place takes about as long as jumping to this many. */
const EXPRESSION_COST = 3

const COLOUR = String.raw`\x1b\[[\d;:]*m`
/** Where `plainLine` may begin to remove something but a colour. In Latin-1, C2 leads a C1 control. */
const REMOVAL = String.raw`(?!${COLOUR}|\r+\n)[\0-\x08\x0b-\x1f\x7f-\x9f\xc2]|[%#](?:${COLOUR})* | (?:${COLOUR})*\r`

/**
 * Text may be written over other text after these, so their lines are never ruled out. Looking back from a
 * sequence's last letter is three times as quick as trying every colour from its start.
 */
const CURSOR_MOVES = new RegExp(
  String.raw`[\d;[][${MOVE_ENDS}${ROW_MOVE_ENDS}](?<=${MOVES}|${ROW_MOVE})`,
  'g',
)

export const escapeRegex = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')

/** Gives the places in raw output at which a text may be. */
type Finder = (raw: string) => number[]

/** Matches the characters across colours. Past any other removal anything may follow, so that is a match too. */
function spread(characters: string[], flags: string): RegExp {
  const source = characters
    .map(escapeRegex)
    .reduceRight((rest, character) => `${character}(?:${COLOUR})*(?:${rest}|${REMOVAL})`)
  return new RegExp(source, flags)
}

function scanningFinder(characters: string[], flags: string): Finder {
  const whole = spread(characters, `${flags}g`)
  return (raw) => Array.from(raw.matchAll(whole), ({ index }) => index)
}

/** `indexOf` jumps between the places of one rare character much faster than an expression scans. */
function anchoredFinder(characters: string[], flags: string, sample: string): Finder | null {
  const lowered = sample.toLowerCase()
  const countOf = (text: string): number => lowered.split(text.toLowerCase()).length - 1
  // Only in ASCII are upper and lower case the only two forms. The last two characters lead to too little.
  const candidates = characters.slice(0, -2).flatMap((character, at) => {
    const forms = [...new Set([character.toLowerCase(), character.toUpperCase()])]
    const cost = countOf(character) + EXPRESSION_COST * countOf(character + characters[at + 1])
    return character < '\x80' ? { at, forms, cost } : []
  })
  const [rarest] = candidates.sort((a, b) => a.cost - b.cost)
  if (!rarest) return null
  const rest = spread(characters.slice(rarest.at), `${flags}y`)
  // Most places are ruled out by the ASCII letter or digit that follows, without the expression.
  const next = characters[rarest.at + 1]!.charCodeAt(0) | 0x20
  return (raw) => {
    const places: number[] = []
    for (const form of rarest.forms) {
      for (let at = raw.indexOf(form); at >= 0; at = raw.indexOf(form, at + 1)) {
        const code = raw.charCodeAt(at + 1)
        if (code > 0x25 && code < 0x7f && (code | 0x20) !== next) continue
        rest.lastIndex = at
        if (rest.test(raw)) places.push(at)
      }
    }
    return places
  }
}

/** Any one of the texts will do, so this takes the one that the sample has least of. */
function rarestFinder(texts: string[], flags: string, sample: string): Finder {
  const finders = texts.map((text) => {
    const characters = text.slice(0, MOST_CHARACTERS).split('')
    const find = anchoredFinder(characters, flags, sample) ?? scanningFinder(characters, flags)
    return { find, count: find(sample).length, length: text.length }
  })
  return finders.sort((a, b) => a.count - b.count || b.length - a.length)[0]!.find
}

/**
 * Gives a quick way to find, in order, where each line of raw output begins whose plain text may hold all
 * the texts of one of the alternatives. It leaves out no line that does.
 */
export function createSieve(alternatives: string[][], flags: string): (raw: string) => number[] {
  let finders: Finder[] = []
  let sampled = -1
  return (raw) => {
    if (sampled < SAMPLE_LENGTH && raw.length > sampled * 2) {
      sampled = raw.length
      finders = alternatives.map((texts) => rarestFinder(texts, flags, raw.slice(0, SAMPLE_LENGTH)))
    }
    const places = finders.flatMap((find) => find(raw))
    for (let at = raw.indexOf('\b'); at >= 0; at = raw.indexOf('\b', at + 1)) places.push(at)
    for (const { index } of raw.matchAll(CURSOR_MOVES)) places.push(index)
    const starts: number[] = []
    let next = 0
    for (const at of Uint32Array.from(places).sort()) {
      if (at < next) continue
      starts.push(at > 0 ? raw.lastIndexOf('\n', at - 1) + 1 : 0)
      next = raw.indexOf('\n', at) + 1 || raw.length
    }
    return starts
  }
}
