/** One run of a printer, which prints `<PID:1>`, `<PID:2>` and so on. */
export interface Run {
  pid: number
  /** The log must reach this number. */
  printed: number
  /** The numbers that a fault made it impossible to keep. */
  excused: { from: number; to: number }[]
  /** Its file was cut while it was written. The note of that comes later, where a second cut can take it. */
  wasCut?: boolean
}

/** What the log says where output is missing, and what it says once it finds that it was cut short. */
const GAP_HERE = /\[Tundra: output is missing here/
const GAP_EARLIER = /\[Tundra: earlier output is missing/
const ANY_CUT = /\[Tundra: .* its file was cut short/

/** Whatever keeps these lines from holding each number once, in order, or owning up to a gap. */
export function problemsIn(lines: string[], { pid, printed, excused, wasCut }: Run): string[] {
  const pattern = new RegExp(`<${pid}:(\\d+)>`, 'g')
  const lastGapNotice = lines.findLastIndex(
    (line) => GAP_EARLIER.test(line) || (wasCut && ANY_CUT.test(line)),
  )
  const problems: string[] = []
  let [last, isMarked] = [0, false]

  function reach(number: number, at: number) {
    const missing = Array.from({ length: Math.max(0, number - last - 1) }, (_, step) => last + 1 + step)
    const gap = `${missing[0]} to ${missing.at(-1)} of ${pid} are missing`
    if (!missing.every((lost) => excused.some(({ from, to }) => from <= lost && lost <= to)))
      problems.push(gap)
    else if (missing.length > 0 && !isMarked && lastGapNotice < at)
      problems.push(`${gap}, and nothing says so`)
    last = Math.max(last, number)
    isMarked = false
  }

  for (const [at, line] of lines.entries()) {
    isMarked ||= GAP_HERE.test(line) || GAP_EARLIER.test(line)
    for (const [, digits] of line.matchAll(pattern)) {
      if (Number(digits) <= last) problems.push(`${digits} of ${pid} comes after ${last}`)
      reach(Number(digits), at)
    }
  }
  reach(printed + 1, lines.length)
  return problems
}
