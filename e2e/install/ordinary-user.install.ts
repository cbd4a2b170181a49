import { copyFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { DISPLAY, expect, test } from '../support/app'
import {
  buildArchive,
  expectAppOpens,
  expectBundledTmux,
  expectCliAndMcp,
  launcherEnvironment,
  processesUsing,
  run,
  unpack,
} from '../support/installed'

const NOBODY = 65534

test("the tar.gz runs as an ordinary user with no tmux and no Node, inside Chromium's sandbox", async ({
  sandbox,
}) => {
  const folder = join(sandbox.root, 'my apps')
  await unpack(await buildArchive(join(sandbox.root, 'dist')), folder)
  const env = launcherEnvironment(sandbox)
  const tundra = [join(folder, 'tundra')]
  if (process.getuid?.() === 0) {
    env.XAUTHORITY = join(sandbox.home, '.Xauthority')
    copyFileSync(DISPLAY.XAUTHORITY, env.XAUTHORITY)
    await run(['chown', '-hR', `${NOBODY}:${NOBODY}`, sandbox.root])
    tundra.unshift('setpriv', `--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups')
  }

  expect(await run(['/bin/sh', '-c', 'command -v tmux || command -v node || echo neither'], env)).toBe(
    'neither\n',
  )
  await expectCliAndMcp(tundra, env)
  await expectAppOpens(tundra, env, sandbox)
  expectBundledTmux(sandbox)

  const statuses = processesUsing(folder).map((pid) => readFileSync(`/proc/${pid}/status`, 'utf8'))
  expect(statuses.filter((status) => /^Uid:\t0\t/m.test(status))).toEqual([])
  // The renderer has a PID namespace of its own, and so more than one pid, and a seccomp filter.
  expect(statuses).toContainEqual(expect.stringMatching(/^NSpid:\t\d+\t\d+.*^Seccomp:\t2$/ms))
})
