import { z } from 'zod'
import type { Notice } from '../notice'
import type { Settings } from '../settings'
import { call, event, message } from './declare'

export type Readiness =
  | { ok: true; home: string }
  | { ok: false; problem: string; installCommand: string | null }

export const app = {
  /** Checks tmux and connects to it. Call it again to retry. */
  connect: call().returns<Readiness>(),
  /** The client shows the canvas and is listening, so the service may send the notices that it held back. */
  ready: message(),
  onNotice: event<Notice>(),
}

export const settings = {
  get: call().returns<Settings>(),
  /** `undefined` restores the default. */
  set: call(z.string(), z.unknown()).returns(),
  onChanged: event<Settings>(),
}
