import { run } from './commands.mjs'
import { ScriptFailure } from './script.mjs'

/**
 * Runs a command with no network but a loopback of its own, as the real agent CLIs always are.
 * @param {string[]} argv
 * @param {NodeJS.ProcessEnv} env
 */
export function runOffline(argv, env) {
  if (process.platform !== 'linux')
    throw new ScriptFailure('cutting the agent CLIs off the network needs Linux')
  const offline = ['--net', ...(process.getuid?.() === 0 ? [] : ['--map-root-user'])]
  const withLoopback = ['/bin/sh', '-c', 'ip link set lo up && exec "$@"', 'sh']
  return run('unshare', [...offline, ...withLoopback, ...argv], { env })
}
