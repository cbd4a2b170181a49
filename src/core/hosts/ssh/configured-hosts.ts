import { join } from 'node:path'
import { type HostId, LOCAL_HOST } from '../../../shared/session'
import { parseTarget } from '../../../shared/ssh-target'
import type { Host } from '../host'

/** ssh's own limit, which also ends a file that includes itself. */
const DEEPEST_INCLUDE = 16

function parseDirectives(config: string): { keyword: string; values: string[] }[] {
  return [...config.matchAll(/^[ \t]*(host|include)[ \t=]+(.*)/gim)].map(([, keyword = '', rest = '']) => ({
    keyword: keyword.toLowerCase(),
    values: [...rest.replace(/(^|\s)#.*/, '').matchAll(/"([^"]*)"|(\S+)/g)].map(
      ([, quoted, plain]) => quoted ?? plain ?? '',
    ),
  }))
}

/** The files that an `Include` names, in ssh's order. A relative pattern starts in `sshDir`. */
async function includedFiles(sshDir: string, pattern: string): Promise<string[]> {
  // Loaded on demand: no command of the CLI lists hosts.
  const { glob } = await import('tinyglobby')
  const options = { cwd: sshDir, absolute: true, expandDirectories: false }
  return (await glob(pattern.replace(/^~\//, '../'), options)).sort()
}

/** The names in the SSH config and the files that it includes, in order, without patterns. */
export async function configuredHosts(local: Host, configFile: string | undefined): Promise<HostId[]> {
  const sshDir = join((await local.info()).home, '.ssh')
  const [names, seen] = [new Set<string>(), new Set<string>()]
  async function read(path: string, depth: number): Promise<void> {
    if (seen.has(path) || depth > DEEPEST_INCLUDE) return
    seen.add(path)
    const [config] = await local.readFiles([path])
    for (const { keyword, values } of parseDirectives(config ?? '')) {
      for (const value of values) {
        if (keyword === 'host') names.add(value)
        else for (const file of await includedFiles(sshDir, value)) await read(file, depth + 1)
      }
    }
  }
  await read(configFile ?? join(sshDir, 'config'), 0)
  return [...names].filter((name) => name !== LOCAL_HOST && parseTarget(name))
}
