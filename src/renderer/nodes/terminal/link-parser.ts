import { MAX_PATH_LENGTH, MOST_PATH_GUESSES, type PathGuess } from '../../../shared/bridge/links'

/** `end` is the index after the last character. */
export interface Span {
  start: number
  end: number
}

export interface Position {
  line?: number
  column?: number
}

export type PathLink = PathGuess & Position
export type Target = { kind: 'url'; url: string } | ({ kind: 'path' } & PathLink)

const URL_TEXT = String.raw`[^\s<>"'\x60\p{Cc}\u2500-\u259f\u3000-\u303f\uff08\uff09\uff0c]`
const LOOPBACK = String.raw`(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\])`
const URLS = new RegExp(
  String.raw`\b(?:https?://|file://|mailto:)${URL_TEXT}+|(?<![\w.@/-])${LOOPBACK}:\d{2,5}\b(?:[/?#]${URL_TEXT}*)?`,
  'giu',
)
const OPENERS: Record<string, string> = { ')': '(', ']': '[', '}': '{' }

/** Drops the punctuation of the sentence around a URL, and keeps the brackets that it opened itself. */
function trimUrl(text: string): string {
  let url = text
  const count = (character: string): number => url.split(character).length
  for (;;) {
    const last = url.slice(-1)
    const opener = OPENERS[last]
    if (opener ? count(opener) >= count(last) : !/[.,;:!?*]/.test(last)) return url
    url = url.slice(0, -1)
  }
}

/** How tools give a position after a path. */
const POSITIONS = [
  // gcc, rustc, grep, Node and most others
  /^:(\d{1,9})(?::(\d{1,9}))?/,
  // tsc and MSBuild
  /^ ?\((\d{1,9})(?:, ?(\d{1,9}))?\)/,
  // Python, Perl, PHP and bash
  /^["']?[,:]? (?:on )?line (\d{1,9})(?:,? col(?:umn)? (\d{1,9}))?/,
  // GitHub
  /^#L?(\d{1,9})(?:[C:](\d{1,9}))?/,
]
const LONGEST_POSITION = 40

function positionAtStart(text: string): { position: Position; length: number } {
  for (const pattern of POSITIONS) {
    const [whole, line, column] = pattern.exec(text) ?? []
    if (!whole) continue
    const position = Number(line) ? { line: Number(line), column: Number(column) || undefined } : {}
    return { position, length: whole.length }
  }
  return { position: {}, length: 0 }
}

/** Bytes that are not UTF-8 become the replacement character, where `decodeURIComponent` would throw. */
function decodeRuns(text: string, run: RegExp, radix: number): string {
  return text.replace(run, (escapes) => {
    const bytes = escapes.split(escapes[0]!).slice(1)
    return new TextDecoder().decode(Uint8Array.from(bytes, (digits) => parseInt(digits, radix)))
  })
}

/** What a URL stands for. A `file://` link is a path, as are the links that ripgrep can make for an editor. */
export function targetOf(url: string): Target {
  const [, machine, rest] = /^(?:file:\/\/([^/]*)|(?:vscode|cursor):\/\/file)(\/.*)$/i.exec(url) ?? []
  if (!rest) return { kind: 'url', url }
  const [, encoded = '', suffix = ''] = /^(.*?)((?::\d+){1,2}|#.*)?$/.exec(rest) ?? []
  const path = decodeRuns(encoded, /(?:%(?!00)[\da-f]{2})+/gi, 16)
  return { kind: 'path', path, machine, ...positionAtStart(suffix).position }
}

/** The URL at this index, if there is one. A bare `localhost:5173` counts. */
export function urlAt(text: string, index: number): (Span & { target: Target }) | null {
  for (const { 0: found, index: start } of text.matchAll(URLS)) {
    const url = trimUrl(found)
    const end = start + url.length
    if (index < start || index >= end) continue
    return { start, end, target: targetOf(/^(https?|file|mailto):/i.test(url) ? url : `http://${url}`) }
  }
  return null
}

/** A name may hold any of these, so each is only a place where a path may start or end. */
const SEPARATOR =
  /[\s"'`()[\]{}<>=:;,|@#*‘’“”\u2190-\u21ff\u2500-\u27bf\u3000-\u303f\uff08\uff09\uff0c\uff1a]/
/** How many such places are tried on each side of the pointer. */
const MOST_EDGES = 14

function mayEndAt(text: string, at: number): boolean {
  const next = text[at]
  return next === undefined || SEPARATOR.test(next) || /^[.!?]+(\s|$)/.test(text.slice(at, at + 5))
}

/** The ways to read a piece of text as a path: as it is, without a shell's or git's escapes, and as git prefixes it. */
function readings(written: string, isInDiff: boolean): PathGuess[] {
  const unescaped = decodeRuns(written, /(?:\\(?!000)[0-3][0-7]{2})+/g, 8).replace(/\\(.)/g, '$1')
  return [...new Set([written, unescaped])].flatMap((path) => {
    if (!/^[abciow]\/./.test(path)) return [{ path, isFromGit: isInDiff }]
    const fromGit = { path: path.slice(2), isFromGit: true }
    return isInDiff ? [fromGit, { path }] : [{ path }, fromGit]
  })
}

/** Gives the text of the row that many rows below this line, or above it for a negative number. */
export type Neighbours = (rows: number) => string | undefined

const DIFF_HEADER = /^(diff --git|---|\+\+\+) /
const HUNK = /^@@+ (?:-[\d,]+ )+\+(\d{1,9})[\d,]* @@+/
const HEADER_ROWS = 8
const MOST_DIFF_ROWS = 2000

const hunkLine = (text: string | undefined): number | undefined =>
  Number(HUNK.exec(text ?? '')?.[1]) || undefined

/** A hunk's `@@` line leads to the file that is named above it. */
function hunkLinks(text: string, index: number, neighbours: Neighbours): (Span & PathLink)[] {
  const end = HUNK.exec(text)?.[0].length ?? 0
  for (let rows = -1; index < end && rows > -MOST_DIFF_ROWS; rows--) {
    const above = neighbours(rows)
    if (above === undefined) break
    const written = /^\+\+\+ "?(.+?)"?\s*$/.exec(above)?.[1]
    if (written)
      return readings(written, true).map((guess) => ({ ...guess, start: 0, end, line: hunkLine(text) }))
  }
  return []
}

/**
 * Every way to read the text at this index as a path, longest first. Names hold spaces and brackets, so only the disk
 * can say which is meant.
 */
export function pathsAt(
  text: string,
  index: number,
  neighbours: Neighbours = () => undefined,
): (Span & PathLink)[] {
  if (HUNK.test(text)) return hunkLinks(text, index, neighbours)
  const isInDiff = DIFF_HEADER.test(text)
  const below = Array.from({ length: isInDiff ? HEADER_ROWS : 0 }, (_, at) => hunkLine(neighbours(at + 1)))
  const firstHunk = below.find(Boolean)

  const ends: { at: number; position: Position; length: number }[] = []
  // The pointer may be on the position that follows the path.
  for (let at = Math.max(1, index - LONGEST_POSITION); at <= text.length && ends.length < MOST_EDGES; at++) {
    if (!mayEndAt(text, at) || /\s/.test(text[at - 1]!)) continue
    const after = positionAtStart(text.slice(at, at + LONGEST_POSITION))
    if (at + after.length > index) ends.push({ at, ...after })
  }
  const starts: number[] = []
  for (let at = Math.min(index, text.length - 1); at >= 0 && starts.length < MOST_EDGES; at--)
    if ((at === 0 || SEPARATOR.test(text[at - 1]!)) && /\S/.test(text[at]!)) starts.push(at)

  const spans = starts
    .flatMap((start) => ends.map((end) => ({ start, ...end, written: text.slice(start, end.at) })))
    // Two spaces part columns, and dots and slashes alone are more often punctuation than a folder.
    .filter(({ written }) => written.length <= MAX_PATH_LENGTH && !/^[./]*$| {2}|\p{Cc}/u.test(written))
    .sort((a, b) => b.written.length - a.written.length)
  const links = spans.flatMap(({ start, at, position, length, written }) =>
    readings(written, isInDiff).map((guess) => ({
      ...guess,
      line: firstHunk,
      ...position,
      start,
      end: at + length,
    })),
  )
  return links.slice(-MOST_PATH_GUESSES)
}
