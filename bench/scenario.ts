import type { Subject } from './subjects/subject'

export interface Subjects {
  tundra: Subject
  baseline: Subject
}

/** A bound on Tundra's figure divided by the baseline's. */
export type Target = { atMost: number } | { atLeast: number }

export interface Row {
  measure: string
  unit: string
  tundra: number
  /** The figure of whatever Tundra is compared with. If that is not the baseline app, `measure` says so. */
  baseline: number
  target: Target
}

export interface Scenario {
  /** What `npm run bench -- NAME` calls it. */
  name: string
  /** It takes too long to be in the default set. */
  isOnlyRunByName?: boolean
  /** Measures once. The runner repeats it and takes medians, so it gives the same rows every time. */
  run(subjects: Subjects): Promise<Row[]>
}
