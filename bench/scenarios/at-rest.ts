import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { measureOne } from '../measure-both'
import { commandOf, megabytesOf, pssMegabytesOf } from '../resources'
import type { Scenario } from '../scenario'
import { processTree } from '../subjects/process-tree'
import { grid } from '../subjects/scene'
import { colouredLines } from '../subjects/scratch-home'
import { launchTundra, type RunningTundra } from '../subjects/tundra'
import { tmuxServerIds } from '../subjects/tmux-servers'
import { until } from '../until'
import { collectGarbage } from './memory'

const COUNT = 500
const LINES = 2000
/** tmux uses freed memory again at once, but hands it back only once an hour. So they fill in turns, as over a day. */
const TURNS = 20
const budget = { each: 0.3, all: 900, processes: 3 }

const isResting = (pid: number): boolean => /^bash .*log-writer/s.test(commandOf(pid))

/** Each terminal prints its lines, and comes to rest. */
async function fill(running: RunningTundra): Promise<{ ours: number; all: number; processes: number }> {
  const { ids, home, processIds } = running
  const untilAllRest = (): Promise<void> =>
    until('the terminals to rest', () => processIds().filter(isResting).length === ids.length, 1000)
  writeFileSync(join(home.env.HOME!, 'lines'), colouredLines({ cols: 80, lines: LINES }))
  running.setSettings({ offscreenTerminalMinutes: 0.001 })
  await untilAllRest()
  for (let turn = 0; turn < Math.min(TURNS, ids.length); turn++) {
    for (let at = turn; at < ids.length; at += TURNS) await running.type(at, 'cat ~/lines\r')
    await until('the lines', async () => (await running.screenOf(turn)).includes('compiled'))
    await untilAllRest()
  }
  await collectGarbage(running)
  const servers = tmuxServerIds(home)
  // Each server also has the one process of its hub.
  const processes = (processTree(servers).length - 2 * servers.length) / ids.length
  return { ours: megabytesOf(processIds()), all: pssMegabytesOf(processIds()), processes }
}

function launchOffScreen(count: number): Promise<RunningTundra> {
  const scene = grid({ count, cols: 80, rows: 24, zoom: 1, lines: 0 })
  return launchTundra({ ...scene, camera: { x: 5000, y: 5000, zoom: 1 } })
}

export const atRest: Scenario = {
  name: 'at-rest',
  async run() {
    const one = await measureOne(launchOffScreen(1), fill)
    const many = await measureOne(launchOffScreen(COUNT), fill)
    const target = { atMost: 1 }
    return [
      {
        measure: 'Each extra awake terminal at rest, with 2,000 lines, against a fixed budget',
        unit: 'MB',
        tundra: (many.ours - one.ours) / (COUNT - 1),
        baseline: budget.each,
        target,
      },
      {
        measure: `${COUNT} such terminals with their shells, against a fixed budget`,
        unit: 'MB',
        tundra: many.all,
        baseline: budget.all,
        target,
      },
      {
        measure: 'Processes for each, shell included, against a fixed budget',
        unit: '',
        tundra: many.processes,
        baseline: budget.processes,
        target,
      },
    ]
  },
}
