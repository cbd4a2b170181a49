import { quote as shellQuote } from 'shlex'
import type { Environment } from '../host'

export function quote(text: string): string {
  if (text.includes('\0')) throw new Error('A path or argument cannot hold a NUL character')
  return shellQuote(text)
}

export const quoteAll = (words: string[]): string => words.map(quote).join(' ')

/** With `env`, the program gets those variables and no others. */
export function programLine(argv: string[], env?: Environment): string {
  const variables = Object.entries(env ?? {}).map(([name, value]) => `${name}=${value}`)
  return quoteAll(env ? ['/usr/bin/env', '-i', ...variables, ...argv] : argv)
}

function printfFormat(content: string | Uint8Array, unsafe: RegExp): string {
  const octal = (character: string): string => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`
  return Buffer.from(content).toString('latin1').replace(unsafe, octal)
}

/** A command that prints exactly these bytes. `printf` is built in, so `ps` never shows them. */
export const printing = (content: string | Uint8Array): string =>
  `printf '${printfFormat(content, /^-|['\\%]|[^\n -~]/g)}'`

/** sshd hands a command to the login shell. Bourne shells, fish and csh all read this form alike. */
export const throughLoginShell = (script: string): string =>
  `exec /bin/sh -c 'eval "$(printf "${printfFormat(script, /[^\w ./=]/g)}")"'`
