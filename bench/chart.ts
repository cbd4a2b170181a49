export interface Bar {
  label: string
  /** In the order of the chart's parts. */
  parts: number[]
}

interface Chart {
  title: string
  unit: string
  parts: string[]
  bars: Bar[]
}

const COLOURS = ['#5b6b7f', '#a9b7c6', '#5fb3a1', '#3f7fd0']
const [WIDTH, MARGIN, LEFT, LONGEST] = [760, 24, 200, 450]
const [TOP, ROW, THICKNESS, LEGEND_STEP] = [60, 40, 24, 112]
const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 })

export const totalOf = ({ parts }: Pick<Bar, 'parts'>): number => parts.reduce((sum, part) => sum + part, 0)

const text = (x: number, y: number, words: string, weight = 400): string =>
  `<text x="${Math.round(x)}" y="${y}" font-weight="${weight}">${words}</text>`

/** Stacked bars as an SVG, on a ground of its own so that it reads on a light page and a dark one. */
export function drawChart({ title, unit, parts, bars }: Chart): string {
  const scale = LONGEST / Math.max(...bars.map(totalOf))
  const rows = bars.flatMap((bar, row) => {
    const y = TOP + row * ROW
    const pieces = bar.parts.map((size, at) => {
      const x = LEFT + totalOf({ parts: bar.parts.slice(0, at) }) * scale
      const box = `x="${x.toFixed(1)}" y="${y}" width="${(size * scale).toFixed(1)}" height="${THICKNESS}"`
      return `<rect ${box} fill="${COLOURS[at]}"><title>${parts[at]}: ${whole.format(size)} ${unit}</title></rect>`
    })
    const total = `${whole.format(totalOf(bar))} ${unit}`
    return [
      text(MARGIN, y + 17, bar.label),
      ...pieces,
      text(LEFT + totalOf(bar) * scale + 8, y + 17, total, 600),
    ]
  })
  const y = TOP + bars.length * ROW + 4
  const legend = parts.flatMap((part, at) => [
    `<rect x="${LEFT + at * LEGEND_STEP}" y="${y}" width="12" height="12" rx="2" fill="${COLOURS[at]}"/>`,
    text(LEFT + at * LEGEND_STEP + 18, y + 11, part),
  ])
  const height = y + 12 + MARGIN
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" font-family="system-ui, sans-serif" font-size="13" fill="#1f2733">`,
    `<rect width="${WIDTH}" height="${height}" rx="8" fill="#f6f8fa"/>`,
    text(MARGIN, 36, title, 600),
    ...rows,
    ...legend,
    '</svg>\n',
  ].join('\n')
}
