import { setTimeout as delay } from 'node:timers/promises'
import type { Locator } from '@playwright/test'
import { measureBoth } from '../measure-both'
import { median } from '../median'
import type { Scenario } from '../scenario'
import { grid } from '../subjects/scene'
import { prompt } from '../subjects/scratch-home'
import type { RunningSubject } from '../subjects/subject'
import { timeKeyUntilShown } from '../time-key'

const scene = grid({ count: 1, cols: 80, rows: 24, zoom: 1 })
// Fits on the prompt's line.
const keys = 'abcdefghijklmnopqrstuvwxyz'.repeat(2)
// Latency spreads over a whole frame, so a steady median takes a few hundred keys.
const lines = 4
const pauseMs = 80
const frameMs = 1000 / 60

export const keyLatency: Scenario = {
  name: 'key-latency',
  async run(subjects) {
    const figures = await measureBoth(subjects, scene, async (running) => median(await keyLatencies(running)))
    return [{ measure: 'Key to screen', unit: 'ms', ...figures, target: { atMost: 1.1 } }]
  },
}

export async function keyLatencies(running: RunningSubject): Promise<number[]> {
  const terminal = running.terminal(0)
  await terminal.click()
  const latencies: number[] = []
  for (let line = 0; line < lines; line++) {
    latencies.push(...(await typeLine(terminal)))
    await running.page.keyboard.press('Control+u')
    await terminal.locator('.xterm-rows', { hasNotText: prompt + keys.charAt(0) }).waitFor()
  }
  return latencies
}

async function typeLine(terminal: Locator): Promise<number[]> {
  const latencies: number[] = []
  for (let index = 0; index < keys.length; index++) {
    // With a constant pause, every key would land at the same point of a frame.
    await delay(pauseMs + (frameMs * index) / keys.length)
    latencies.push(await timeKeyUntilShown(terminal, keys.charAt(index), prompt + keys.slice(0, index + 1)))
  }
  return latencies
}
