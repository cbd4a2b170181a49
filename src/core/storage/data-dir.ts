import { chmodSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { makeFolder } from './files'

export function findDataDir(env: NodeJS.ProcessEnv = process.env): string {
  if (env.TUNDRA_HOME) return resolve(env.TUNDRA_HOME)
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support', 'Tundra')
  return join(env.XDG_DATA_HOME || join(homedir(), '.local', 'share'), 'tundra')
}

/** Whoever can reach the tmux socket in this folder can run anything as the user. */
export function prepareDataDir(dataDir: string): void {
  makeFolder(join(dataDir, 'sessions'))
  // On a read-only disk even a change to the same mode fails.
  if ((statSync(dataDir).mode & 0o777) !== 0o700) chmodSync(dataDir, 0o700)
}

export function sessionDir(dataDir: string, id: string): string {
  return join(dataDir, 'sessions', id)
}

/** It is on every local terminal's PATH. */
export const commandsDir = (dataDir: string): string => join(dataDir, 'bin')

export const locksDir = (dataDir: string): string => join(dataDir, 'locks')
