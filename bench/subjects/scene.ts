export interface Point {
  x: number
  y: number
}

/** A point of the canvas is drawn at `point * zoom + (x, y)` in the window. */
export interface Camera extends Point {
  zoom: number
}

/** What a subject shows when it opens: one terminal of `cols` by `rows` at each position. */
export interface Scene {
  positions: Point[]
  cols: number
  rows: number
  camera: Camera
  /** How many lines each has printed. */
  lines: number
  /** Adds to the home folder, given its variables, before any shell starts. */
  furnish?: (env: Record<string, string>) => void
}

// Generous for a cell at 13px, and the padding leaves room for a title bar and a gap.
const cell = { width: 8, height: 18 }
const padding = 48

// Ground that stays bare left of and above the grid, to pan into and to rest the pointer on.
const margin = { x: 180, y: 80 }

/** Lays the terminals out in a square, row by row. */
export function grid(options: {
  count: number
  cols: number
  rows: number
  zoom: number
  lines?: number
}): Scene {
  const { count, cols, rows, zoom, lines = rows - 1 } = options
  const across = Math.ceil(Math.sqrt(count))
  const positions = Array.from({ length: count }, (_, index) => ({
    x: (index % across) * (cols * cell.width + padding),
    y: Math.floor(index / across) * (rows * cell.height + padding),
  }))
  return { positions, cols, rows, lines, camera: { ...margin, zoom } }
}
