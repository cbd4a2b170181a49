const COLD_BYTES = 4 * 2 ** 20
const HOT_BYTES = 2 ** 30

/** From 0 to 1, on a logarithmic scale: a shell is cold and a gigabyte is hot. */
export function heatOf(bytes: number | undefined): number {
  if (!bytes || bytes <= COLD_BYTES) return 0
  return Math.min(1, Math.log(bytes / COLD_BYTES) / Math.log(HOT_BYTES / COLD_BYTES))
}
