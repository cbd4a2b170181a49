export const DEFAULT_PAGE_LINES = 1000
export const MAX_REPLY_BYTES = 1024 * 1024

/** Stands between the rows that a full-screen program drew within one line of its log. */
export const ROW_BREAK = ' ⏎ '

/** Part of a session's log, as plain text. Line numbers start at 0 and never shift. */
export interface Page {
  lines: string[]
  firstLine: number
  totalLines: number
  remainingLines: number
  evictedLines: number
  evictedBytes: number
  /** Pass it as `since` to get exactly what came after this page. */
  snapshot: string
  /** The size limit cut the page short, perhaps inside its last line. */
  truncated: boolean
  exitCode: number | null
  runtimeMs: number
}

export interface SearchQuery {
  text: string
  regex: boolean
  matchCase: boolean
}

export interface SearchHit {
  session: string
  line: number
  /** The line, cut down to the match's surroundings when long. */
  text: string
  /** Where the match is in `text`. */
  start: number
  end: number
}
