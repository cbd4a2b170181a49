import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parseWatched } from '../activity/kernel-waits'
import { counter } from '../memory/counters'
import { parseStalls } from '../memory/pressure'
import { parseRollup } from '../memory/process-memory'
import { damagedText, longRuns } from '../testing/damage'
import { parseListeningSockets } from './open-files'
import { parseProcStat } from './process-table'

const STAT =
  '4210 (tmux: server) S 4200 4210 4210 34816 -1 4194304 93 0 0 0 0 0 0 0 20 0 1 0 1298834 5840896 384 18446744073709551615 0 0 0 17 1 0\n'

test('a damaged stat file is no process, or one with whole numbers and a state', () => {
  fc.assert(
    fc.property(damagedText(STAT), (text) => {
      const found = parseProcStat(text)
      if (!found) return
      const { pid, parent, group, foregroundGroup, state, started } = found
      expect([pid, parent, group, foregroundGroup].filter((id) => !Number.isSafeInteger(id))).toEqual([])
      expect(`${state} ${started}`).toMatch(/^[A-Za-z] \d+$/)
    }),
  )
})

test('a stat file that was cut short never gives another start time', () => {
  const starts = Array.from(STAT, (_, length) => parseProcStat(STAT.slice(0, length))?.started)
  expect(new Set(starts)).toEqual(new Set([undefined, '1298834']))
})

/** Each file's usual text, a line that follows the damage, that line's figure, and the parser. */
const FILES: Record<string, [string, string, number, (text: string) => (number | null)[]]> = {
  'net/tcp': [
    '   0: 0100007F:1435 00000000:0000 0A 00000000:00000000 00:00000000 00000000  1000        0 91817 1 0 100\n',
    '   1: 00000000:0050 00000000:0000 0A 00000000:00000000 00:00000000 00000000     0        0 7 1 0 100\n',
    80,
    (text) => [...parseListeningSockets(text).values()],
  ],
  smaps_rollup: [
    '55d0-7ffd ---p 00000000 00:00 0    [rollup]\nPss:    912 kB\nPss_Anon:    40 kB\n',
    'Rss:    2 kB\n',
    2048,
    (text) => Object.values(parseRollup(text) ?? {}),
  ],
  fdinfo: [
    'pos:\t0\ntfd:       20 events:       19 data:               14  pos:0 ino:41a sdev:e\n',
    'tfd:        7 events:       19 data:                7  pos:0 ino:41a sdev:e\n',
    7,
    parseWatched,
  ],
  meminfo: [
    'MemTotal:       24641536 kB\nMemFree:        21033984 kB\n',
    'MemAvailable:   7 kB\n',
    7,
    (text) => [counter(text, 'MemTotal'), counter(text, 'MemAvailable')],
  ],
  'pressure/memory': [
    'some avg10=12.00 avg60=0.40 avg300=0.00 total=5123\n',
    'full avg10=7.00 avg60=0.00 avg300=0.00 total=4010\n',
    7,
    (text) => Object.values(parseStalls(text)) as number[],
  ],
}

test.for(Object.entries(FILES))(
  'a damaged %s gives only real figures, and its next good line counts',
  ([, [sample, good, figure, parse]]) => {
    const check = (text: string) => {
      const figures = parse(`${text}\n${good}`)
      expect(figures).toContain(figure)
      expect(figures.filter((value) => value !== null && !(value >= 0 && value < Infinity))).toEqual([])
    }
    fc.assert(fc.property(damagedText(sample), check))
    for (const run of longRuns(' ', '0', '0 ', '\n')) check(sample.slice(0, 37) + run)
  },
)
