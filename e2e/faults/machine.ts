import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import {
  appendFileSync,
  closeSync,
  constants,
  mkdirSync,
  openSync,
  readlinkSync,
  rmSync,
  statfsSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import type { Sandbox } from '../../src/core/testing/sandbox'
import { terminfoOf } from '../../src/core/tmux/program'

const MIB = 2 ** 20
const DISK_BYTES = 256 * MIB
const MOST_PTYS = 24

const mount = (...args: string[]) => execFileSync('mount', ['--no-mtab', ...args])

function untilNoSpace(take: () => void) {
  try {
    for (;;) take()
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOSPC') throw error
  }
}

/** The disk, the ptys and the clock that the product sees. None of them is the real machine's. */
export class Machine {
  private readonly offsetFile: string
  private readonly filler: string
  private readonly ptys: number[] = []

  constructor(
    private readonly sandbox: Sandbox,
    outerMounts: string,
  ) {
    assert.match(outerMounts, /^mnt:/)
    assert.notEqual(readlinkSync('/proc/self/ns/mnt'), outerMounts, 'A lane needs its own mount namespace')
    mount('-t', 'tmpfs', '-o', `size=${DISK_BYTES},mode=700`, 'tmpfs', sandbox.dataDir)
    mount('-t', 'devpts', '-o', `newinstance,ptmxmode=666,max=${MOST_PTYS}`, 'devpts', '/dev/pts')
    mount('--bind', '/dev/pts/ptmx', '/dev/ptmx')
    this.filler = join(sandbox.dataDir, 'filler')
    this.offsetFile = join(sandbox.root, 'clock-offset')
    this.installClock()
  }

  private installClock() {
    const { root, env } = this.sandbox
    const [library, bin] = [join(root, 'clock.so'), join(root, 'bin')]
    writeFileSync(this.offsetFile, Buffer.alloc(8))
    const flags = ['-shared', '-fPIC', `-DOFFSET_FILE="${this.offsetFile}"`]
    execFileSync('gcc', [...flags, '-o', library, join(import.meta.dirname, 'clock.c'), '-ldl'])
    // The tmux server is started with next to no environment.
    const tmux = execFileSync('sh', ['-c', 'command -v tmux'], { env, encoding: 'utf8' }).trim()
    mkdirSync(bin)
    writeFileSync(
      join(bin, 'tmux'),
      `#!/bin/sh\nTERMINFO_DIRS='${terminfoOf(tmux)}:' LD_PRELOAD='${library}' exec '${tmux}' "$@"\n`,
      {
        mode: 0o755,
      },
    )
    Object.assign(env, { LD_PRELOAD: library, PATH: `${bin}:${env.PATH}` })
    this.sandbox.useTmux(join(bin, 'tmux'))
  }

  setClock(secondsAhead: number) {
    writeFileSync(this.offsetFile, BigInt64Array.of(BigInt(secondsAhead)), { flag: 'r+' })
  }

  /** Shrinks the disk first, so that there is little to write. */
  fillDisk() {
    const { blocks, bfree, bsize } = statfsSync(this.sandbox.dataDir)
    mount('-o', `remount,size=${(blocks - bfree) * bsize + 8 * MIB}`, this.sandbox.dataDir)
    untilNoSpace(() => appendFileSync(this.filler, Buffer.alloc(MIB)))
  }

  freeDisk() {
    mount('-o', `remount,size=${DISK_BYTES}`, this.sandbox.dataDir)
    rmSync(this.filler)
  }

  /** The kernel refuses to remount what has files open for writing, so a second mount goes on top. */
  makeReadOnly() {
    mount('--bind', '-o', 'ro', this.sandbox.dataDir, this.sandbox.dataDir)
  }

  makeWritable() {
    this.unmount()
  }

  takeEveryPty() {
    untilNoSpace(() => {
      assert.ok(this.ptys.length <= MOST_PTYS, 'These ptys are not the private ones')
      this.ptys.push(openSync('/dev/pts/ptmx', constants.O_RDWR | constants.O_NOCTTY))
    })
  }

  releasePtys() {
    for (const pty of this.ptys.splice(0)) closeSync(pty)
  }

  /** Takes away the top mount on the data dir. False if there is none. */
  unmount() {
    try {
      execFileSync('umount', ['--no-mtab', '--lazy', this.sandbox.dataDir], { stdio: 'ignore' })
      return true
    } catch {
      return false
    }
  }
}
