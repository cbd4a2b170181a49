// Finds the one command of a typed line that is running, since the rest of the line must not be run again.
import { basename } from 'node:path'
import { HIDDEN_VALUE } from '../../shared/on-demand'

const QUOTED = String.raw`\\[^]|\$'(?:\\[^]|[^'\\])*'|'[^']*'|"(?:\\[^]|[^"\\])*"|` + '`[^`]*`'
/** A quoted text, a redirection that holds an ampersand, an operator of two characters, or one character. */
const TOKEN = new RegExp(`${QUOTED}|[<>|]&|&>|&&|\\|\\||[^]`, 'g')
const SEPARATORS = [';', '&', '&&', '||', '\n']

/** Cuts the text at each token that `isCut` picks, except inside quotes and brackets. Comments are dropped. */
function cut(text: string, isCut: (token: string) => boolean): string[] {
  const parts = ['']
  let [depth, last, isComment] = [0, ' ', false]
  const pattern = new RegExp(TOKEN)
  for (let match; (match = pattern.exec(text));) {
    const [token] = match
    isComment = token === '#' && /^\s$/.test(last)
    last = token
    if (isComment) pattern.lastIndex = `${text}\n`.indexOf('\n', match.index)
    else if (depth === 0 && isCut(token)) parts.push('')
    else if (token !== '\\\n') parts[parts.length - 1] += token
    if (token === '(' || token === '{') depth++
    if (token === ')' || token === '}') depth = Math.max(0, depth - 1)
  }
  return parts.map((part) => part.trim()).filter(Boolean)
}

const wordsOf = (command: string): string[] => cut(command, (token) => /^\s$/.test(token))

/** The commands of a line, in order. A pipeline, or anything in brackets, is one command. */
export const splitCommands = (line: string): string[] =>
  cut(line, (token) => SEPARATORS.includes(token)).map((command) =>
    command.replace(/^((do|then|else|and|or|begin)\s+)+/, ''),
  )

const ASSIGNMENT = /^[A-Za-z_]\w*=/
/** The shell carries these out by itself, so none of them is the server. */
const NO_PROGRAM =
  /^(cd|pushd|popd|export|set|unset|source|\.|alias|umask|ulimit|nvm|conda|echo|printf|clear|sleep|true|:|exit|for|while|until|if|fi|done|end)$/
/** These make way for the program that follows them. */
const PREFIX = /^(env|time|nice|nohup|command)$/
/** An option, or a word that the shell may have changed before the program got it. */
const UNCERTAIN_WORD = /^-|[$`*?~{(\\\s]/

/** The program of a command and its arguments, up to the first pipe or redirection. */
function programWords(command: string): string[] {
  const [first = ''] = cut(command, (token) => /^([|<>]&?|&>)$/.test(token))
  const words = wordsOf(first.replace(/\s\d$/, '')).map((word) => word.replace(/['"]/g, ''))
  const start = words.findIndex((word) => !ASSIGNMENT.test(word) && !PREFIX.test(word))
  return start < 0 ? [] : words.slice(start)
}

/** How many of the command's words the processes have. 0 if they lack one. */
function likeness(command: string, running: string[]): number {
  const seen = new Set(running.flatMap((word) => word.split(' ')).map((word) => basename(word)))
  const words = programWords(command).filter((word) => !UNCERTAIN_WORD.test(word))
  return words.every((word) => seen.has(basename(word))) ? words.length : 0
}

export interface RunningCommand {
  text: string
  /** It is all that the line has run, and no process has its words: an alias or a function. */
  mayHaveChangedFolder: boolean
}

/**
 * The command of this line that started the processes whose arguments are `running`. `null` if that is not
 * certain, or if it cannot be typed again as one line.
 */
export function findRunningCommand(line: string, running: string[]): RunningCommand | null {
  const all = splitCommands(line)
  const programs = all.filter((command) => !NO_PROGRAM.test(programWords(command)[0] ?? ':'))
  const candidates = [...new Set(all.length === 1 ? all : programs)]
  const best = Math.max(0, ...candidates.map((command) => likeness(command, running)))
  const [text, ...others] = candidates.filter((command) => likeness(command, running) === best)
  if (text === undefined || others.length > 0 || /\p{Cc}|(?<!<)<<(?!<)/u.test(text)) return null
  return { text, mayHaveChangedFolder: best === 0 && text === all[0] }
}

/** The command with the value of each variable that it sets left out, since a value can be a secret. */
export function withoutValues(command: string): string {
  const value = `(?:${QUOTED}|\\$\\([^)]*\\)|[^\\s;&|)])*`
  return command.replace(new RegExp(`(?<=^|[\\s(;&|'"])([A-Za-z_]\\w*)=${value}`, 'g'), `$1=${HIDDEN_VALUE}`)
}
