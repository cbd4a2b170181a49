import { compareVersions } from '../../core/tmux/program'

const SYNCHRONIZED_OUTPUT = '\x1b[?2026$p'
/** A query of any kind: of the device, its version, the cursor, a mode, a size, a setting or a colour. */
const ANY_QUERY = /\x1b(?:\[(?:[>=]?0?c|>0?q|\??\d+n|\??\d+\$p|1[468]t)|P[$+]q|\][\d;]+\?)/

/**
 * xterm holds a frame back until it is whole (mode 2026), but tmux says so only from 3.7 on. This is the answer to
 * output that asks, or `null`. A program takes the answer to a later query to mean that this one has none, and would
 * read ours as typing.
 */
export function answerTo(output: Buffer, tmuxVersion: string): string | null {
  const at = output.lastIndexOf(SYNCHRONIZED_OUTPUT)
  if (at < 0 || compareVersions(tmuxVersion, '3.7') >= 0) return null
  return ANY_QUERY.test(output.toString('latin1', at + 1)) ? null : '\x1b[?2026;2$y'
}
