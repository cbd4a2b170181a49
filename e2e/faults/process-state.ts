import { readFileSync } from 'node:fs'

/** The letter of a process's state, or '' once it has gone. */
export function stateOf(pid: number) {
  try {
    return readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)![0]!.replace('Z', '')
  } catch {
    return ''
  }
}
