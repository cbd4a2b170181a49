import type { Locator, Page } from '@playwright/test'
import type { Scene } from './scene'
import type { ScratchHome } from './scratch-home'

/** An app under measurement. Scenarios know nothing else about it. */
export interface Subject {
  /** Resolves once every terminal has printed its lines and shows its prompt. */
  launch(scene: Scene): Promise<RunningSubject>
}

export interface RunningSubject {
  page: Page
  home: ScratchHome
  /** The terminal at that index of the scene's positions. While live, it contains `.xterm-rows`. */
  terminal(index: number): Locator
  /** Sends keys to that terminal, whether or not it is on screen. */
  type(index: number, keys: string): Promise<void>
  /** The rows that it shows, which may have their colours in them. */
  screenOf(index: number): Promise<string>
  /** Every process that the subject runs now, shells included. */
  processIds: () => number[]
  /** Ends all of those processes and deletes the subject's files. */
  close(): Promise<void>
}
