import { randomUUID } from 'node:crypto'
import { dirname } from 'node:path'
import type { FileInfo, Host } from '../host'
import type { SshLink } from './link'
import { printing, quote, quoteAll } from './quoting'
import { splitBuffer } from './shell-channel'

/** Keeps a command line far below any system's limit. */
const PATHS_PER_COMMAND = 500

const STAT = { linux: "stat -L -c '%f %s %.3Y %n'", darwin: "stat -L -f '%Xp %z %m %N'" }
const KINDS: Record<number, FileInfo['kind']> = { 0o100000: 'file', 0o040000: 'directory' }
const KIND_BITS = 0o170000

type RemoteFiles = Pick<
  Host,
  | 'readFiles'
  | 'readSlowFiles'
  | 'readBytes'
  | 'readLinks'
  | 'listFolders'
  | 'stat'
  | 'writeFile'
  | 'writeKernelFiles'
  | 'makeFolder'
  | 'remove'
>

/** The batches are all sent before the first is answered, so together they cost one round trip. */
async function inBatches<T>(paths: string[], read: (batch: string[]) => Promise<T[]>): Promise<T[]> {
  const batches = Array.from({ length: Math.ceil(paths.length / PATHS_PER_COMMAND) }, (_, at) =>
    paths.slice(at * PATHS_PER_COMMAND, (at + 1) * PATHS_PER_COMMAND),
  )
  return (await Promise.all(batches.map(read))).flat()
}

/** `stat` prints a line for each path that exists, in order. A name may itself hold a newline. */
export function parseStats(paths: string[], output: string, clockAheadMs: number): (FileInfo | null)[] {
  let rest = output
  return paths.map((path) => {
    const [head, mode = '', size, seconds = ''] = /^([\da-f]+) (\d+) ([\d.,-]+) /i.exec(rest) ?? []
    if (!head || !rest.startsWith(`${path}\n`, head.length)) return null
    rest = rest.slice(head.length + path.length + 1)
    return {
      kind: KINDS[parseInt(mode, 16) & KIND_BITS] ?? 'other',
      size: Number(size),
      modifiedAt: Number(seconds.replace(',', '.')) * 1000 - clockAheadMs,
    }
  })
}

/** One `cat` reads them all, with a file of random text between them: a process for each would be too slow. */
async function readFiles(link: SshLink, paths: string[]): Promise<(string | null)[]> {
  const [readable, separator, contents] = await link.run(`
    between=$data/separator
    [ -s "$between" ] || (umask 077; mkdir -p "$data"; set -C; printf ${randomUUID()} >"$between")
    for path in ${quoteAll(paths)}; do if [ -r "$path" ] && [ ! -d "$path" ]; then printf y; else printf n; fi; done
    field; read -r text <"$between"; printf %s "$text"
    field; cat -- ${paths.map((path) => `${quote(path)} "$between"`).join(' ')}`)
  const texts = separator?.length && contents ? splitBuffer(contents, separator) : []
  if (texts.length !== paths.length + 1)
    throw new Error(`Files on ${link.id} could not be read. Check that its disk is not full.`)
  const flags = String(readable)
  return paths.map((_, at) => (flags[at] === 'y' ? String(texts[at]) : null))
}

async function readLinks(link: SshLink, paths: string[]): Promise<(string | null)[]> {
  const [listing] = await link.run(`QUOTING_STYLE=literal ls -ldn -- ${quoteAll(paths)}`)
  const rows = [...String(listing).matchAll(/^l[^/\n]*(\/.*?) -> (.*)$/gm)]
  const targets = new Map(rows.map(([, path, target]) => [path, target]))
  return paths.map((path) => targets.get(path) ?? null)
}

async function listFolders(link: SshLink, paths: string[]): Promise<string[][]> {
  const fields = await link.run(`
    for folder in ${quoteAll(paths)}; do
      for path in "$folder"/* "$folder"/.[!.]* "$folder"/..?*; do
        if [ -h "$path" ] || [ -e "$path" ]; then printf %s/ "\${path##*/}"; fi
      done
      field
    done`)
  return paths.map((_, at) => String(fields[at]).split('/').slice(0, -1))
}

async function stat(link: SshLink, paths: string[]): Promise<(FileInfo | null)[]> {
  const [output] = await link.run(`${STAT[(await link.info()).platform]} -- ${quoteAll(paths)}`)
  return parseStats(paths, String(output), link.clockAheadMs)
}

/** The host's files, through the shell's built-ins and the tools that every Linux and macOS has. */
export function remoteFiles(link: SshLink): RemoteFiles {
  async function change(script: string): Promise<void> {
    const [problem, code] = await link.run(`(umask 077; ${script}) 2>&1; code=$?; field; printf $code`)
    if (String(code) !== '0') throw new Error(`On ${link.id}: ${String(problem).trim()}`)
  }
  const readAll: Host['readFiles'] = (paths) => inBatches(paths, (batch) => readFiles(link, batch))
  return {
    readFiles: readAll,
    readSlowFiles: readAll,
    readLinks: (paths) => inBatches(paths, (batch) => readLinks(link, batch)),
    listFolders: (paths) => inBatches(paths, (batch) => listFolders(link, batch)),
    stat: (paths) => inBatches(paths, (batch) => stat(link, batch)),
    async readBytes(path, start, length) {
      const read = length > 0 ? `tail -c +${start + 1} <${quote(path)} | head -c ${length}` : ':'
      const [, bytes] = await link.run(`if [ -e ${quote(path)} ]; then field; ${read}; fi`)
      return bytes ?? null
    },
    writeFile: (path, content, mode = 0o600) =>
      change(`path=${quote(path)}; draft=$path.$$.tmp
        mkdir -p -- ${quote(dirname(path))} && ${printing(content)} >"$draft" &&
          chmod ${mode.toString(8)} "$draft" && mv -f -- "$draft" "$path" || { rm -f -- "$draft"; false; }`),
    writeKernelFiles: (paths, text) =>
      inBatches(paths, async (batch) => {
        const [flags] = await link.run(`for path in ${quoteAll(batch)}; do
          if [ -f "$path" ] && printf %s ${quote(text)} >"$path"; then printf y; else printf n; fi
        done`)
        return batch.map((_, at) => String(flags)[at] === 'y')
      }),
    makeFolder: (path) => change(`mkdir -p -- ${quote(path)}`),
    remove: (paths) => change(`rm -rf -- ${quoteAll(paths)}`),
  }
}
