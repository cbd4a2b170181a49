const MIB = 1024 * 1024

/** Awake or asleep, on every host together. Finished ones do not count. */
export const MAX_TERMINALS = 2000
/** One paste, or one text sent to a session. */
export const MAX_INPUT_BYTES = 16 * MIB
/** JSON can spell one byte of input with six. */
export const MAX_MCP_MESSAGE_BYTES = 8 * MAX_INPUT_BYTES
/** Terminals, notes, groups and reviews in one workspace. */
export const MAX_NODES = 5000
export const MAX_NOTE_LENGTH = 20_000
export const MAX_WORKSPACE_BYTES = 16 * MIB

/** More than a node takes in its file, apart from its text. */
const NODE_BYTES = 400

/** Only for a refusal: its first call loads the locale data, which would add 40 ms to every command. */
const figure = (value: number): string => value.toLocaleString('en')
/** Rounded up, so that what is over a limit never reads as equal to it. */
const inMib = (bytes: number): string => `${figure(Math.ceil((bytes / MIB) * 10) / 10)} MiB`
const bytesOf = (text: string): number => new TextEncoder().encode(text).length

export const INPUT_LIMIT = `at most ${MAX_INPUT_BYTES / MIB} MiB can be sent at once`

export function requireInputFits(text: string): void {
  // No unit of a string takes more than three bytes.
  const bytes = text.length * 3 > MAX_INPUT_BYTES ? bytesOf(text) : 0
  if (bytes > MAX_INPUT_BYTES) throw new Error(`The text is ${inMib(bytes)}; ${INPUT_LIMIT}`)
}

/** Linux starts no program that has a longer argument or variable. */
const MAX_ARGUMENT_BYTES = 128 * 1024 - 1
/** macOS allows about twice this in all, and the shell's own files add to it. */
const MAX_COMMAND_BYTES = MIB / 2
/** tmux's parser takes 10,000 words, and a variable is two. */
const MAX_ARGUMENTS = 4000

export function requireCommandFits(argv: string[], env: Record<string, string>): void {
  const words = [
    ...argv.map((text, at) => ({
      text,
      what: at === 0 ? 'The program’s name' : 'An argument of the command',
    })),
    ...Object.entries(env).map(([name, value]) => ({
      text: `${name}=${value}`,
      what: `The variable ${name}`,
    })),
  ].map(({ text, what }) => ({ bytes: bytesOf(text), what }))
  const remedy = 'Put it in a file, or send it as input.'
  const long = words.find(({ bytes }) => bytes > MAX_ARGUMENT_BYTES)
  if (long)
    throw new Error(
      `${long.what} is ${figure(long.bytes)} bytes, and the system allows ${figure(MAX_ARGUMENT_BYTES)}. ${remedy}`,
    )
  const total = words.reduce((sum, { bytes }) => sum + bytes, 0)
  if (total > MAX_COMMAND_BYTES)
    throw new Error(
      `The command and its variables are ${figure(total)} bytes, and at most ${figure(MAX_COMMAND_BYTES)} fit. ${remedy}`,
    )
  if (words.length > MAX_ARGUMENTS)
    throw new Error(
      `The command has ${figure(words.length)} arguments and variables, and at most ${figure(MAX_ARGUMENTS)} fit. ${remedy}`,
    )
}

export function requireTerminalsFit(open: number, added: number): void {
  if (open + added <= MAX_TERMINALS) return
  throw new Error(
    `Tundra holds at most ${figure(MAX_TERMINALS)} terminals, awake or asleep, and has ${figure(open)}. Close some first.`,
  )
}

export function requireFileFits(bytes: number): void {
  if (bytes > MAX_WORKSPACE_BYTES)
    throw new Error(
      `it is ${inMib(bytes)}, and a workspace's file holds at most ${inMib(MAX_WORKSPACE_BYTES)}`,
    )
}

/**
 * Takes the text of each node in a workspace. Leaves room in the file for the terminals that scripts start,
 * which come without being asked about.
 */
export function requireTextsFit(texts: string[]): void {
  if (texts.length > MAX_NODES) throw new Error(`A workspace holds at most ${figure(MAX_NODES)} items`)
  if (texts.some(({ length }) => length > MAX_NOTE_LENGTH))
    throw new Error(`A note holds at most ${figure(MAX_NOTE_LENGTH)} characters`)
  if ((texts.length + MAX_TERMINALS) * NODE_BYTES + bytesOf(JSON.stringify(texts)) > MAX_WORKSPACE_BYTES)
    throw new Error(
      `A workspace's file holds at most ${inMib(MAX_WORKSPACE_BYTES)}. Move some notes to another.`,
    )
}
