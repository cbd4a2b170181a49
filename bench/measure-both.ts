import { setTimeout as delay } from 'node:timers/promises'
import type { Subjects } from './scenario'
import type { Scene } from './subjects/scene'
import type { RunningSubject, Subject } from './subjects/subject'

// Lets the work of starting up finish before the clock starts.
const settleMs = 2000

/** Takes the same measurement of a fresh Tundra and a fresh baseline, never both at once. */
export async function measureBoth<Figure>(
  subjects: Subjects,
  scene: Scene,
  measure: (running: RunningSubject) => Promise<Figure>,
): Promise<{ tundra: Figure; baseline: Figure }> {
  async function measureOne(subject: Subject): Promise<Figure> {
    const running = await subject.launch(scene)
    try {
      await delay(settleMs)
      return await measure(running)
    } finally {
      await running.close()
    }
  }
  return { tundra: await measureOne(subjects.tundra), baseline: await measureOne(subjects.baseline) }
}
