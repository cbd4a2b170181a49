import { existsSync, mkdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { basename, join } from 'node:path'
import { expect, test } from './support/app'

const MIB = 2 ** 20
const LIMIT = 2000 * MIB

/** A memory cgroup under the test's own, or why there cannot be one. */
function makeCgroup(name: string) {
  try {
    const memberships = readFileSync('/proc/self/cgroup', 'utf8')
    const v1 = /^\d+:memory:(.*)$/m.exec(memberships)?.[1]
    const dir =
      v1 === undefined
        ? join('/sys/fs/cgroup', /^0::(.*)$/m.exec(memberships)![1]!, name)
        : join('/sys/fs/cgroup/memory', v1, name)
    const [limit, events] =
      v1 === undefined ? ['memory.max', 'memory.events'] : ['memory.limit_in_bytes', 'memory.oom_control']
    mkdirSync(dir)
    if (!existsSync(join(dir, limit))) {
      rmdirSync(dir)
      return 'the memory controller is not delegated'
    }
    writeFileSync(join(dir, limit), String(LIMIT))
    return {
      dir,
      oomKills: () => Number(/^oom_kill (\d+)/m.exec(readFileSync(join(dir, events), 'utf8'))![1]),
    }
  } catch (error) {
    return (error as Error).message
  }
}

// The leak goes on until something stops it: Tundra, or the kernel.
const HOG = `
import os, sys, time
held = [b"x" * (int(sys.argv[1]) << 20)]
print("holding", sys.argv[1])
while True:
    if sys.argv[2:] and os.path.exists("leak"): held.append(b"x" * (2 << 20))
    time.sleep(0.1)
`

test('under real pressure the largest hog out of sight is ended before the kernel acts', async ({
  app,
  sandbox,
}) => {
  const cgroup = makeCgroup(basename(sandbox.root))
  if (typeof cgroup === 'string') {
    console.warn(`SKIPPED: real memory pressure needs a cgroup, and none can be made here: ${cgroup}`)
    return test.info().skip(true, cgroup)
  }
  try {
    const launcher = join(sandbox.root, 'in-cgroup')
    writeFileSync(
      launcher,
      `#!/bin/sh\necho $$ >'${cgroup.dir}/cgroup.procs'\nexec '${createRequire(import.meta.url)('electron')}' "$@"\n`,
      { mode: 0o755 },
    )
    writeFileSync(join(sandbox.home, 'hog.py'), HOG)
    const visible = await app.open({ executablePath: launcher })
    const start = async (name: string, ...args: string[]) => {
      const request = { name, command: ['python3', 'hog.py', ...args], placed: true }
      const { id } = await app.page.evaluate((wanted) => window.tundra.sessions.create(wanted), request)
      await expect
        .poll(async () => (await app.cli('read', id, '--offset', '-1')).lines)
        .toEqual([`holding ${args[0]}`])
      return app.terminal(id)
    }
    await app.cli('send', visible.id, 'python3 hog.py 420 leak')
    await visible.expectText('holding 420')
    await app.shortcut('L')
    const pinned = await start('pinned', '420')
    await app.cli('pin', pinned.id)
    const large = await start('large', '380')
    const small = await start('small', '150')
    const pill = app.page.getByRole('button', { name: /^Memory/ })
    await expect(pill).toContainText('of 2.0 GB')

    writeFileSync(join(sandbox.home, 'leak'), '')
    await expect(pill).toHaveAttribute('data-pressure', /warning|critical/, { timeout: 60_000 })
    const notice = app.page.getByRole('alert').filter({ hasText: 'Ended' })
    await expect(notice).toContainText(/Ended “large” to free 3\d\d MB/, { timeout: 30_000 })
    rmSync(join(sandbox.home, 'leak'))

    expect(cgroup.oomKills()).toBe(0)
    const states = await Promise.all(
      [visible, pinned, small, large].map(async (terminal) => (await terminal.session()).state),
    )
    expect(states).toEqual(['running', 'running', 'running', 'asleep'])
    expect((await app.ledger()).filter(({ action }) => action === 'end')).toMatchObject([
      { name: 'large', reason: expect.stringContaining('critical') },
    ])

    await app.cli('kill', pinned.id)
    await notice.getByRole('button', { name: 'Start again' }).click()
    await large.expectText(/holding 380[^]*holding 380/)
  } finally {
    await app.kill()
    await sandbox.dispose()
    await expect(() => rmdirSync(cgroup.dir)).toPass()
  }
})
