// The installs take what is committed, not the working tree.
import { spawn } from 'node:child_process'
import { readdirSync, rmSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { Sandbox } from '../../src/core/testing/sandbox'
import { DISPLAY, expect, test } from '../support/app'
import {
  expectAppOpens,
  expectBundledTmux,
  expectCliAndMcp,
  expectWorkingTerminal,
  run,
} from '../support/installed'
import { serveElectron } from './electron-mirror'

async function expectInstallWorks(source: string, sandbox: Sandbox) {
  const prefix = join(sandbox.root, 'npm prefix')
  await run(['npm', 'install', '-g', '--prefix', prefix, source])
  const tundra = [join(prefix, 'bin/tundra')]
  const mirror = await serveElectron(sandbox.root)
  try {
    const env = { ...sandbox.env, ...DISPLAY, ...mirror.env }
    await expectCliAndMcp(tundra, env)
    expect(mirror.downloads()).toBe(0)
    await expectAppOpens(tundra, env, sandbox)
    expect(mirror.downloads()).toBe(1)
    expectBundledTmux(sandbox)
  } finally {
    mirror.close()
  }
}

test('npm start, typed in the home folder, opens the app', async ({ sandbox }) => {
  const env = { ...sandbox.env, ...DISPLAY }
  const args = ['--prefix', resolve('.'), '--no-update-notifier', 'start']
  spawn('npm', args, { env, cwd: sandbox.home, stdio: 'ignore' })
  await expectWorkingTerminal([process.execPath, resolve('bin/tundra.js')], env, sandbox, sandbox.home)
  expectBundledTmux(sandbox)
})

test('the tarball of npm pack, from a fresh clone, installs a tundra that works', async ({ sandbox }) => {
  const clone = join(sandbox.root, 'clone')
  await run(['git', 'clone', resolve('.'), clone])
  await run(['npm', 'pack', '--pack-destination', sandbox.root], process.env, clone)
  rmSync(clone, { recursive: true })
  const tarball = join(
    sandbox.root,
    readdirSync(sandbox.root).find((name) => name.endsWith('.tgz'))!,
  )

  expect(await run(['tar', '-tzf', tarball])).not.toMatch(/\.(map|tsx?)$|\.(test|spec)\./m)
  await expectInstallWorks(tarball, sandbox)
})

test('npm install -g from git installs a tundra that works', async ({ sandbox }) => {
  const repository = join(sandbox.root, 'repository')
  await run(['git', 'clone', resolve('.'), repository])
  await expectInstallWorks(`git+file://${repository}`, sandbox)
})
