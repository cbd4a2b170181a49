import { setTimeout as delay } from 'node:timers/promises'
import type { Subjects } from './scenario'
import type { Scene } from './subjects/scene'
import type { RunningSubject } from './subjects/subject'

// Lets the work of starting up finish before the clock starts.
const settleMs = 2000

export async function measureOne<Running extends RunningSubject, Figure>(
  launching: Promise<Running>,
  measure: (running: Running) => Promise<Figure>,
): Promise<Figure> {
  const running = await launching
  try {
    await delay(settleMs)
    return await measure(running)
  } finally {
    await running.close()
  }
}

/** Takes the same measurement of a fresh Tundra and a fresh baseline, never both at once. */
export async function measureBoth<Figure>(
  subjects: Subjects,
  scene: Scene,
  measure: (running: RunningSubject) => Promise<Figure>,
): Promise<{ tundra: Figure; baseline: Figure }> {
  const tundra = await measureOne(subjects.tundra.launch(scene), measure)
  return { tundra, baseline: await measureOne(subjects.baseline.launch(scene), measure) }
}
