import { copyFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { DISPLAY, expect, test } from '../support/app'
import {
  buildArchive,
  expectAppOpens,
  expectCliAndMcp,
  launcherEnvironment,
  processesUsing,
  run,
  unpack,
} from '../support/installed'

test.skip(process.platform !== 'linux', 'The tar.gz is for Linux')

const NOBODY = 65534

test("the tar.gz runs as an ordinary user, inside Chromium's sandbox", async ({ sandbox }) => {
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

  await expectCliAndMcp(tundra, env)
  await expectAppOpens(tundra, env, sandbox)

  const read = (pid: string, file: string) => readFileSync(`/proc/${pid}/${file}`, 'utf8')
  const renderer = processesUsing(folder).find((pid) => read(pid, 'cmdline').includes('--type=renderer'))!
  expect(read(renderer, 'cmdline')).not.toContain('--no-sandbox')
  expect(read(renderer, 'status')).toMatch(/^Uid:\t[1-9]/m)
  expect(read(renderer, 'status')).toMatch(/^Seccomp:\t2$/m)
  // A process in a PID namespace of its own has more than one pid.
  expect(read(renderer, 'status')).toMatch(/^NSpid:\t\d+\t\d+/m)
})
