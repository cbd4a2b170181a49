import { z } from 'zod'
import { plainText } from './tasks'

/** A larger file has a row, but its text is not shown. */
export const LARGEST_SHOWN_BYTES = 1024 * 1024
export const MOST_LISTED_FILES = 20_000
export const MOST_COMMENTS = 500
export const MAX_COMMENT_LENGTH = 10_000
/** A comment remembers this much of its line, and of the lines around it. */
const LONGEST_QUOTE = 300

export interface FileChange {
  path: string
  /** Its name before a rename. */
  oldPath: string | null
  status: 'added' | 'modified' | 'deleted' | 'renamed'
  kind: 'text' | 'binary' | 'link' | 'submodule'
  added: number
  removed: number
}

export interface ReviewedFile extends FileChange {
  bytes: number
  /** It changes when either side of the diff does. */
  stamp: string
}

/** All that a worktree has changed since its merge base. */
export interface Changes {
  /** It changes when anything else here does. */
  stamp: string
  branch: string | null
  base: string
  /** These count all files, also those that are too many to list. */
  files: number
  added: number
  removed: number
  listed: ReviewedFile[]
}

/** `text` is `null` for a file that cannot be shown, and `note` then says why. */
export interface FileDiff {
  text: { before: string; after: string } | null
  note: string | null
}

const quote = z.string().max(LONGEST_QUOTE)

/** Where a comment was written: the line, counted from 1, with its text and that of its neighbours. */
const anchorSchema = z.object({ line: z.int().positive(), code: quote, above: quote, below: quote })
export type Anchor = z.infer<typeof anchorSchema>

export const commentSchema = anchorSchema.extend({
  id: z.uuid(),
  path: plainText('a path', 4096),
  text: plainText('a comment', MAX_COMMENT_LENGTH).min(1),
})
export type Comment = z.infer<typeof commentSchema>

/** What the user has noted in a review. */
export const notesSchema = z.object({
  comments: z.array(commentSchema),
  /** A mark holds for as long as the file has this stamp. */
  viewed: z.array(z.object({ path: z.string(), stamp: z.string() })),
})
export type Notes = z.infer<typeof notesSchema>

/** As the editor splits them. */
export const linesOf = (text: string): string[] => text.split(/\r\n?|\n/)

const quoteOf = (line = ''): string => line.trim().slice(0, LONGEST_QUOTE)

export const anchorAt = (lines: string[], line: number): Anchor => ({
  line,
  code: quoteOf(lines[line - 1]),
  above: quoteOf(lines[line - 2]),
  below: quoteOf(lines[line]),
})

/**
 * Where a comment's line is now: the one with its text and most of its neighbours, and of those the nearest. If the
 * text has gone, the comment is outdated, and stands by a neighbour or else at its old number.
 */
export function findAnchor(anchor: Anchor, lines: string[]): { line: number; isOutdated: boolean } {
  let best = { line: Math.min(anchor.line, lines.length), score: 0, isOutdated: true }
  for (let line = 1; line <= lines.length; line++) {
    const { code, above, below } = anchorAt(lines, line)
    const isSame = code === anchor.code
    const isNeighbour = (now: string, then: string): number => Number(now === then && (isSame || then !== ''))
    const score = (isSame ? 3 : 0) + isNeighbour(above, anchor.above) + isNeighbour(below, anchor.below)
    const isNearer = Math.abs(line - anchor.line) < Math.abs(best.line - anchor.line)
    if (score > best.score || (score > 0 && score === best.score && isNearer))
      best = { line, score, isOutdated: !isSame }
  }
  return { line: best.line, isOutdated: best.isOutdated }
}

/** The file that a comment is about, also after a rename. */
export const fileOf = <F extends FileChange>({ path }: Comment, files: F[]): F | undefined =>
  files.find((file) => file.path === path) ?? files.find(({ oldPath }) => oldPath === path)

/** All comments as one message for an agent. */
export function reviewMessage(comments: (Comment & { isOutdated: boolean })[]): string {
  const parts = comments
    .toSorted((a, b) => a.path.localeCompare(b.path) || a.line - b.line)
    .map(({ path, line, code, text, isOutdated }) =>
      [`${path}:${line}${isOutdated ? ' (this line has changed since)' : ''}`, code && `> ${code}`, text]
        .filter(Boolean)
        .join('\n'),
    )
  return ['Please address these review comments.', ...parts].join('\n\n')
}
