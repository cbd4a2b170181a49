// What the tests in the VM share. They see the product only through its command, and the rest through the kernel.
import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'

export const MIB = 2 ** 20

export const run = (...[program = '', ...args]: string[]): string =>
  execFileSync(program, args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe'] }).trim()

export const read = (path: string): string => (existsSync(path) ? readFileSync(path, 'utf8').trim() : '')

export const figure = (text: string, name: string): number =>
  Number(new RegExp(`^${name}:?\\s+(\\d+)`, 'm').exec(text)?.[1])

export const stateOf = (pid: number): string => /^State:\s+(\S)/m.exec(read(`/proc/${pid}/status`))?.[1] ?? ''
export const isAlive = (pid: number): boolean => !['', 'Z'].includes(stateOf(pid))
export const parentOf = (pid: number): number => figure(read(`/proc/${pid}/status`), 'PPid')
export const cgroupOf = (pid: number): string => read(`/proc/${pid}/cgroup`).replace('0::', '/sys/fs/cgroup')

/** The emulated processor is slow, so the limit is generous. */
export async function until<T>(what: string, look: () => T, seconds = 120): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await setTimeout(250)) {
    const found = look()
    if (found) return found
  }
  throw new Error(`Gave up waiting until ${what}`)
}

export interface Session {
  id: string
  pid: number
  state: string
  paused: boolean
}
