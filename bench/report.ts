import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { availableParallelism, cpus, release, totalmem, type } from 'node:os'
import { inProject } from '../scripts/setup/project.mjs'
import type { Row } from './scenario'

const headings = ['Measure', 'Tundra', 'Baseline', 'Ratio', 'Target', 'Result']
const bundledTmux = inProject(`vendor/tmux/${process.platform}-${process.arch}/bin/tmux`)
const threeDigits = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 })

/** As Markdown, ready for the docs. */
export function formatTable(rows: Row[]): string {
  const body = rows.map(cellsOf)
  const widths = headings.map((heading, column) =>
    Math.max(heading.length, ...body.map((cells) => cells[column]?.length ?? 0)),
  )
  return [headings, widths.map((width) => '-'.repeat(width)), ...body]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .join('\n')
}

function cellsOf({ measure, unit, tundra, baseline, target }: Row): string[] {
  const ratio = tundra / baseline
  const met = 'atMost' in target ? ratio <= target.atMost : ratio >= target.atLeast
  return [
    measure,
    `${threeDigits.format(tundra)} ${unit}`,
    `${threeDigits.format(baseline)} ${unit}`,
    `${threeDigits.format(ratio)}x`,
    'atMost' in target ? `at most ${target.atMost}x` : `at least ${target.atLeast}x`,
    met ? 'met' : 'missed',
  ]
}

export function describeMachine(): string {
  return [
    cpus()[0]?.model.trim() ?? 'Unknown processor',
    `${availableParallelism()} cores`,
    `${threeDigits.format(totalmem() / 2 ** 30)} GiB`,
    `${type()} ${release()}`,
    `Electron ${readFileSync(inProject('node_modules/electron/dist/version'), 'utf8').trim()}`,
    execFileSync(existsSync(bundledTmux) ? bundledTmux : 'tmux', ['-V'], { encoding: 'utf8' }).trim(),
  ].join(', ')
}
