/** For many values at once: reading the ratio is a call into the browser. */
export function alignerNow(): (value: number) => number {
  const ratio = devicePixelRatio
  return (value) => Math.round(value * ratio) / ratio
}

/** On whole device pixels a copy needs no filtering, and stays sharp. */
export const aligned = (value: number): number => alignerNow()(value)
