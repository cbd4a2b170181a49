import { readTail, withLog } from '../output/log'
import type { Session } from '../sessions/session'

const OUTPUT_TAIL_BYTES = 64 * 1024
/** launch.sh clears the title before each run. */
const RUN_START = '\x1b]2;\x07'

/** The end of what the current run has printed. */
export async function readRunOutput(session: Session): Promise<string> {
  const tail = await withLog(session, (log) => readTail(log, OUTPUT_TAIL_BYTES))
  return tail.subarray(Math.max(0, tail.lastIndexOf(RUN_START))).toString()
}
