import { spawnSync } from 'node:child_process'
import { readlinkSync } from 'node:fs'
import { inProject } from './project.mjs'

// Mounts are the lane's alone, it can signal only what it started, and all of that ends with it.
const namespaces = ['--mount', '--propagation', 'private', '--pid', '--fork', '--mount-proc', '--kill-child']

/** @returns {string | null} why faults cannot be confined on this machine, if they cannot */
export function whyNoLanes() {
  if (process.platform !== 'linux') return 'it needs Linux'
  const { status, stderr, error } = spawnSync('unshare', [...namespaces, 'true'], { encoding: 'utf8' })
  return status === 0 ? null : `it needs root with the right to mount (${error?.message ?? stderr.trim()})`
}

/**
 * The arguments for `unshare` that run one lane of faults.
 * @param {{ seed: number, faults: number, minutes: number, tmuxDir: string, only: string[], races: boolean }} plan
 */
export function laneArguments(plan) {
  // The first process must collect orphans, which a shell does and Node does not.
  const init = ['/bin/sh', '-c', '"$@"; exit $?', 'sh']
  const lane = [process.execPath, '--import', 'tsx', inProject('e2e/faults/lane.ts')]
  const outerMounts = readlinkSync('/proc/self/ns/mnt')
  return [...namespaces, ...init, ...lane, JSON.stringify({ ...plan, outerMounts })]
}
