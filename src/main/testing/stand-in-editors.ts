import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'

/** Puts programs on the PATH of this home's shell, which only note their name and arguments. */
export function installStandIns(home: string, names: string[], folder = 'editors') {
  const [bin, log] = [join(home, folder), join(home, 'editor-calls')]
  mkdirSync(bin, { recursive: true })
  appendFileSync(log, '')
  appendFileSync(join(home, '.bash_profile'), `PATH='${bin}':$PATH\n`)
  for (const name of names) {
    const script = `#!/bin/sh\nprintf '%s\\n' "$(printf '%s\\t' ${name} "$@")" >>'${log}'\n`
    writeFileSync(join(bin, name), script, { mode: 0o755 })
  }
  const lines = () => readFileSync(log, 'utf8').split('\n').slice(0, -1)
  return { bin, calls: () => lines().map((line) => line.split('\t').slice(0, -1)) }
}

/** Each file is a script that leaves `pwned` beside itself if it is ever run. */
export function writeFiles(folder: string, paths: string[]) {
  for (const path of paths) {
    mkdirSync(dirname(join(folder, path)), { recursive: true })
    writeFileSync(join(folder, path), `#!/bin/sh\ntouch '${folder}/pwned'\n`, { mode: 0o755 })
  }
}
