/** How a CLI's options are written. Each is a list of names with spaces between. */
export interface FlagRules {
  /** Those that take one value; `null` if that is not known, and any may. */
  valued: string | null
  /** Those that take every word up to the next option. */
  lists?: string
  /** Those that pick a conversation or send a prompt, and so are not repeated. */
  once?: string
  /** Those that make a folder to work in. They are not repeated, and a resume goes back to that folder. */
  newFolder?: string
  /** Those with which a conversation cannot be resumed as it was. */
  unresumable?: string
  /** Its other words are not a prompt but, say, a folder. */
  keepsOperands?: boolean
}

const nameOf = (word: string): string => word.split('=')[0]!
const among = (names: string | undefined, word: string): boolean =>
  names?.split(/\s+/).includes(nameOf(word)) ?? false
/** A one-letter option may have its value joined to it, as in `-wname`. */
const startsAmong = (names: string | undefined, word: string): boolean =>
  among(names, word) || (/^-\w/.test(word) && among(names, word.slice(0, 2)))

/** The options among the arguments, with their values. A prompt or a subcommand is left out. */
export function repeatedFlags(args: string[], rules: FlagRules): string[] {
  const { valued, lists, once, newFolder, keepsOperands } = rules
  const kept: string[] = []
  for (let at = 0; at < args.length && args[at] !== '--';) {
    const word = args[at++]!
    if (!word.startsWith('-')) {
      if (keepsOperands) kept.push(word)
      continue
    }
    const start = at - 1
    const isValue = (): boolean => at < args.length && !/^--?([a-z][\w-]*(=|$)|$)/i.test(args[at]!)
    if (!word.includes('=')) {
      if (among(lists, word)) while (isValue()) at++
      else if ((valued === null || among(valued, word)) && isValue()) at++
    }
    if (!startsAmong(once, word) && !startsAmong(newFolder, word)) kept.push(...args.slice(start, at))
  }
  return kept
}

/** The first of the arguments that is one of the options in `names`, without its value. */
export const flagAmong = (args: string[], names: string | undefined): string | undefined =>
  args.filter((word) => startsAmong(names, word)).map(nameOf)[0]

/** The word that follows one of `names`, or is joined to it by `=`, if it has the shape of an id. */
export function idAfter(args: string[], names: string, shape: RegExp): string | null {
  const values = args.map((word, at) => among(names, word) && (word.split('=')[1] ?? args[at + 1]))
  return values.find((value) => value && shape.test(value)) || null
}

export const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/
