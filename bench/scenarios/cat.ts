import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { quote } from 'shlex'
import { measureBoth } from '../measure-both'
import type { Scenario } from '../scenario'
import { grid } from '../subjects/scene'
import type { RunningSubject } from '../subjects/subject'
import { timeKeyUntilShown } from '../time-key'

const scene = grid({ count: 1, cols: 80, rows: 24, zoom: 1 })
const megabytes = 30
const lineBytes = 75

export const cat: Scenario = {
  name: 'cat',
  async run(subjects) {
    const folder = await mkdtemp(join(tmpdir(), 'tundra-bench-'))
    try {
      const file = join(folder, 'flood.txt')
      await writeFile(file, numberedLines())
      const figures = await measureBoth(subjects, scene, (running) => secondsToPrint(running, file))
      return [{ measure: `cat of ${megabytes} MB`, unit: 's', ...figures, target: { atMost: 1.25 } }]
    } finally {
      await rm(folder, { recursive: true })
    }
  },
}

function numberedLines(): string {
  const line = (index: number): string =>
    `${`${index} `.padEnd(lineBytes - 1, 'lorem ipsum dolor sit amet ')}\n`
  return Array.from({ length: (megabytes * 1e6) / lineBytes }, (_, index) => line(index)).join('')
}

async function secondsToPrint(running: RunningSubject, file: string): Promise<number> {
  const terminal = running.terminal(0)
  await terminal.click()
  // The shell computes the marker, so that the typed command does not contain it.
  await running.page.keyboard.type(`cat ${quote(file)} && echo END-$((6*7))`)
  return (await timeKeyUntilShown(terminal, 'Enter', 'END-42')) / 1000
}
