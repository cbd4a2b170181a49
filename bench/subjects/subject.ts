import type { Locator, Page } from '@playwright/test'
import type { Scene } from './scene'

/** An app under measurement. Scenarios know nothing else about it. */
export interface Subject {
  /** Resolves once every terminal has printed its lines and shows its prompt. */
  launch(scene: Scene): Promise<RunningSubject>
}

export interface RunningSubject {
  page: Page
  /** The terminal at that index of the scene's positions. While live, it contains `.xterm-rows`. */
  terminal(index: number): Locator
  /** Every process that the subject runs now, shells included. */
  processIds: () => number[]
  /** Ends all of those processes and deletes the subject's files. */
  close(): Promise<void>
}
