import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { createRepository, folderAt, type TestFolder } from '../../src/core/testing/repository'
import { measureOne } from '../measure-both'
import { median } from '../median'
import { cpuSecondsOf, megabytesOf } from '../resources'
import type { Row, Scenario } from '../scenario'
import { grid } from '../subjects/scene'
import { launchTundra, MOD, type RunningTundra } from '../subjects/tundra'
import { keyLatencies } from './key-latency'

const scene = grid({ count: 1, cols: 60, rows: 24, zoom: 1 })
const budget = { extraMs: 500, percentOfCore: 1, keyMs: 50, megabytes: 30 }
const taskCount = 20
const changedFiles = 5000
/** Long enough for the tasks to count as idle: git is asked a few more times in the minute after their last output. */
const settleMs = 60_000
const idleSeconds = 60

const filesOf = (count: number, value: number): Record<string, string> =>
  Object.fromEntries(
    Array.from({ length: count }, (_, at) => [
      `src/part${at % 50}/file${at}.ts`,
      `export const first${at} = ${value}\n${'export function more(): void {}\n'.repeat(100)}`,
    ]),
  )

const repositoryOf = ({ home: { env } }: RunningTundra, files: number): TestFolder =>
  createRepository({ env, home: env.HOME! }, filesOf(files, 0))

async function timed(work: () => unknown): Promise<number> {
  const start = performance.now()
  await work()
  return performance.now() - start
}

/** Until the task's group is on the canvas and its shell is at its prompt. */
function createTask({ page }: RunningTundra, folder: string, name: string): Promise<string> {
  return page.evaluate(
    async (given) => {
      const [id] = await window.tundra.tasks.create({ folder: given.folder }, { name: given.name })
      const isReady = async (): Promise<boolean> =>
        document.querySelector(`[data-node-id=${id}]`) !== null &&
        (await window.tundra.sessions.list()).some(({ task, state }) => task === id && state === 'idle')
      while (!(await isReady())) await new Promise((resolve) => setTimeout(resolve, 10))
      return id!
    },
    { folder, name },
  )
}

const within = (measure: string, unit: string, tundra: number, baseline: number): Row => ({
  measure,
  unit,
  tundra,
  baseline,
  target: { atMost: 1 },
})

async function idlePercent(running: RunningTundra): Promise<number> {
  await delay(settleMs)
  const before = cpuSecondsOf(running.processIds())
  await delay(idleSeconds * 1000)
  return ((cpuSecondsOf(running.processIds()) - before) / idleSeconds) * 100
}

export const tasks: Scenario = {
  name: 'tasks',
  run: () =>
    measureOne(launchTundra(scene), async (running) => {
      const withNone = await idlePercent(running)
      const repo = repositoryOf(running, 1000)
      const [ours, gits]: [number[], number[]] = [[], []]
      for (let at = 0; at < taskCount; at++) {
        ours.push(await timed(() => createTask(running, repo.path, `task-${at}`)))
        if (at % 4 === 0)
          gits.push(
            await timed(() =>
              repo.git('worktree', 'add', '-b', `plain-${at}`, join(repo.path, `../plain-${at}`)),
            ),
          )
      }
      // With every task in view, each has its figures kept up to date.
      await running.page.keyboard.press(`${MOD}+Digit1`)
      const percent = (await idlePercent(running)) - withNone
      return [
        within(
          'A new task with 1,000 files, against `git worktree add` plus 500 ms',
          'ms',
          median(ours),
          median(gits) + budget.extraMs,
        ),
        within(
          'What 20 idle tasks in view add, with their shells, against a fixed budget',
          '% of a core',
          percent,
          budget.percentOfCore,
        ),
      ]
    }),
}

async function openReview({ page }: RunningTundra, task: string): Promise<number> {
  const button = page.locator(`[data-node-id=${task}] [aria-label="Review changes"]`)
  return button.evaluate(async (element: HTMLElement) => {
    const start = performance.now()
    element.click()
    while (!document.querySelector('.review-file')) await new Promise(requestAnimationFrame)
    return performance.now() - start
  })
}

async function settledMegabytes(running: RunningTundra): Promise<number> {
  const session = await running.page.context().newCDPSession(running.page)
  await delay(5000)
  await session.send('HeapProfiler.collectGarbage')
  await session.detach()
  const samples: number[] = []
  while (samples.length < 5) samples.push(await delay(400).then(() => megabytesOf(running.processIds())))
  return median(samples)
}

/** A task in which that many files have changed. The window shows its group, beside the scene's terminal. */
async function changedTask(running: RunningTundra, files: number): Promise<{ id: string; work: TestFolder }> {
  const id = await createTask(running, repositoryOf(running, files).path, 'change')
  const { worktree } = await running.page.evaluate((task) => window.tundra.tasks.describe(task), id)
  const work = folderAt(running.home, worktree)
  work.write(filesOf(files, 1))
  return { id, work }
}

export const review: Scenario = {
  name: 'review',
  async run() {
    const large = await measureOne(launchTundra(scene), async (running) => {
      const { id, work } = await changedTask(running, changedFiles)
      const gits: number[] = []
      while (gits.length < 3) gits.push(await timed(() => work.git('diff', '--numstat', '-M', 'main')))
      const gitMs = median(gits)
      const listMs = await openReview(running, id)
      // The review stays open and in view, and reads the changes again and again, while the keys are timed.
      await running.page.keyboard.press(`${MOD}+Digit1`)
      await delay(500)
      await running.page.locator('.review-node[data-detail=live] .cm-editor').waitFor()
      const keys = (await keyLatencies(running)).sort((a, b) => a - b)
      return [
        within(
          'The list of 5,000 changed files, against `git diff --numstat` plus 500 ms',
          'ms',
          listMs,
          gitMs + budget.extraMs,
        ),
        within(
          'Key to screen at p99 beside that review, against a fixed budget',
          'ms',
          keys[Math.floor(keys.length * 0.99)]!,
          budget.keyMs,
        ),
      ]
    })
    const megabytes = await measureOne(launchTundra(scene), async (running) => {
      const { id } = await changedTask(running, 50)
      await running.page.locator(`[data-node-id=${id}]`).waitFor({ state: 'attached' })
      await running.page.keyboard.press(`${MOD}+Digit1`)
      const before = await settledMegabytes(running)
      await openReview(running, id)
      await running.page.locator('.cm-editor').waitFor()
      return (await settledMegabytes(running)) - before
    })
    return [
      ...large,
      within('The first open review, of 50 files, against a fixed budget', 'MB', megabytes, budget.megabytes),
    ]
  },
}
