import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { once } from 'node:events'
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmdirSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { basename, join } from 'node:path'
import type { Sandbox } from '../../src/core/testing/sandbox'
import { type App, expect, test as base } from '../support/app'

export const LIMIT_MIB = 1500
const MIB = 2 ** 20

const V1 = { limit: 'memory.limit_in_bytes', usage: 'memory.usage_in_bytes', events: 'memory.oom_control' }
const V2 = { limit: 'memory.max', usage: 'memory.current', events: 'memory.events' }

/** A memory cgroup beneath the test's own, which holds the app, its tmux server and every session. */
export class SmallMachine {
  private readonly dir: string
  private readonly files: typeof V1
  private ballast: { process: ChildProcessWithoutNullStreams; mebibytes: number } | undefined

  /** Throws if no such cgroup can be made here. */
  constructor(private readonly sandbox: Sandbox) {
    const memberships = readFileSync('/proc/self/cgroup', 'utf8')
    const v1 = /^\d+:memory:(.*)$/m.exec(memberships)?.[1]
    const own = v1 === undefined ? /^0::(.*)$/m.exec(memberships)![1]! : join('memory', v1)
    this.dir = join('/sys/fs/cgroup', own, basename(sandbox.root))
    this.files = v1 === undefined ? V2 : V1
    mkdirSync(this.dir)
    if (!existsSync(join(this.dir, this.files.limit))) {
      rmdirSync(this.dir)
      throw new Error('the memory controller is not delegated')
    }
    writeFileSync(join(this.dir, this.files.limit), String(LIMIT_MIB * MIB))
    // With swap the kernel would page out where these tests expect it to run out.
    const [noSwap, value] = v1 === undefined ? ['memory.swap.max', '0'] : ['memory.swappiness', '0']
    if (existsSync(join(this.dir, noSwap))) writeFileSync(join(this.dir, noSwap), value)
    copyFileSync('e2e/pressure/workload.py', join(sandbox.home, 'workload.py'))
  }

  /** A script that runs this program inside the cgroup. */
  private launcherOf(program: string) {
    const path = join(this.sandbox.root, `in-cgroup-${basename(program)}`)
    const script = `#!/bin/sh\necho $$ >'${this.dir}/cgroup.procs'\nexec '${program}' "$@"\n`
    writeFileSync(path, script, { mode: 0o755 })
    return path
  }

  /** The options that start the app inside the cgroup. */
  get launch(): Parameters<App['start']>[0] {
    return { executablePath: this.launcherOf(createRequire(import.meta.url)('electron')) }
  }

  private counter(file: string, name: string) {
    return Number(new RegExp(`^${name} (\\d+)`, 'm').exec(readFileSync(join(this.dir, file), 'utf8'))![1])
  }

  kernelKills() {
    return this.counter(this.files.events, 'oom_kill')
  }

  /** The share of the limit that is free, or is file cache that the kernel would drop. */
  room() {
    const used = Number(readFileSync(join(this.dir, this.files.usage), 'utf8'))
    const cache = this.counter('memory.stat', 'active_file') + this.counter('memory.stat', 'inactive_file')
    return 1 - (used - cache) / (LIMIT_MIB * MIB)
  }

  /** Sizes a program that belongs to no session, so that this share of the limit is left if that is possible. */
  async leaveRoom(share: number) {
    const { env, home } = this.sandbox
    const ballast = (this.ballast ??= {
      process: spawn(this.launcherOf('python3'), ['workload.py', 'ballast'], { env, cwd: home }),
      mebibytes: 0,
    })
    for (const isMeasured of [false, true]) {
      const change = isMeasured ? Math.round((this.room() - share) * LIMIT_MIB) : 0
      ballast.mebibytes = Math.max(0, ballast.mebibytes + change)
      ballast.process.stdin.write(`${ballast.mebibytes}\n`)
      await once(ballast.process.stdout, 'data', { signal: AbortSignal.timeout(30_000) })
    }
  }

  /** The kernel may have ended the ballast. */
  async dropBallast() {
    const child = this.ballast?.process
    this.ballast = undefined
    if (child?.kill('SIGKILL')) await once(child, 'exit')
  }

  async dispose() {
    await this.sandbox.dispose()
    await expect(() => rmdirSync(this.dir)).toPass({ timeout: 15_000 })
  }
}

export const test = base.extend<{ machine: SmallMachine }>({
  machine: async ({ app, sandbox }, use, info) => {
    let machine: SmallMachine
    try {
      machine = new SmallMachine(sandbox)
    } catch (error) {
      const why = `real memory pressure needs a cgroup, and none can be made here: ${(error as Error).message}`
      // Someone who asked for the whole suite must not be told that it passed.
      if (process.env.TUNDRA_PRESSURE_PLAN) throw new Error(why, { cause: error })
      console.warn(`SKIPPED: ${why}`)
      return info.skip(true, why)
    }
    await use(machine)
    await app.kill()
    await machine.dispose()
  },
})
