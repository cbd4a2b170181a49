// tmux spends about 500 bytes on a row of history. A resting pane's rows are compressed into one of its options
// instead, which lives and dies with the pane, and which a capture reads in the same moment as the rest.
import { promisify } from 'node:util'
import { deflate, inflateSync } from 'node:zlib'
import { type Row, withoutSequences, withPenOf } from './captured-rows'
import type { Command } from './command'

/** Rows that were packed at one width. They start with the default pen, and the last does not wrap. */
export interface PackedPart {
  cols: number
  rows: Row[]
}

type StoredPart = [cols: number, rows: [text: string, blanks: number, wraps: boolean][]]

/** Holds where the session's log ended when the rows were packed, a colon, and the rows. Its name has the version. */
const OPTION = '@packed-v1'
/** tmux drops a tenth of a full history at once. From then on, lines are missing below the packed ones. */
const MAY_HAVE_DROPPED = '#{e|>=:#{e|*:#{history_size},10},#{e|*:#{history_limit},9}}'

/** The format for a pane's packed rows; with `isBrief`, for little more than whether it has any. */
export const packedFormat = (isBrief: boolean): string =>
  `#{?${MAY_HAVE_DROPPED},,#{${isBrief ? '=20:' : ''}${OPTION}}}`

/** Where the log ended when the rows were packed; `null` if there are none. */
export const packedAt = (packed: string): number | null => (packed ? parseInt(packed) : null)

/** Output that empties a terminal's scrollback. Once tmux's own is empty, nothing else shows that it came. */
export const CLEARS_HISTORY = /\x1b(?:c|\[0*3(?:;0*)?J)/

export const forgetPacked = (pane: string): Command => ['set', '-pu', '-t', pane, OPTION]

/** Run this before a resize, which can make a full history short again. tmux expands formats in an option's name. */
export function forgetPackedIfOutdated(pane: string): Command {
  return ['set', '-pu', '-t', pane, `#{?${MAY_HAVE_DROPPED},${OPTION},@none}`]
}

/** The commands that put these rows in place of a pane's history and its packed rows. */
export async function packCommands(pane: string, parts: PackedPart[], logEnd: number): Promise<Command[]> {
  const stored = parts.map(({ cols, rows }): StoredPart => [
    cols,
    rows.map(({ text, blanks, wraps }) => [text, blanks, wraps]),
  ])
  const compressed = await promisify(deflate)(JSON.stringify(stored))
  return [
    ['set', '-p', '-t', pane, OPTION, `${logEnd}:${compressed.toString('base64')}`],
    ['clear-history', '-t', pane],
  ]
}

/** The newest `count` of the packed rows. */
export function unpack(packed: string, count: number): PackedPart[] {
  if (!packed || count <= 0) return []
  const compressed = Buffer.from(packed.slice(packed.indexOf(':') + 1), 'base64')
  const stored = JSON.parse(inflateSync(compressed).toString()) as StoredPart[]
  let excess = stored.reduce((sum, [, rows]) => sum + rows.length, 0) - count
  return stored.flatMap(([cols, storedRows]) => {
    const rows = storedRows.map(([text, blanks, wraps]): Row => ({
      text,
      plain: withoutSequences(text),
      blanks,
      wraps,
    }))
    const cut = Math.max(0, excess)
    excess -= rows.length
    return cut < rows.length ? { cols, rows: withPenOf(rows.slice(0, cut), rows.slice(cut)) } : []
  })
}
