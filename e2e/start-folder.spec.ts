import { cpSync, mkdirSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { hasOwnTmux } from '../scripts/setup/tmux.mjs'
import { DISPLAY, test } from './support/app'
import {
  expectAppOpens,
  expectBundledTmux,
  expectCliAndMcp,
  expectWorkingTerminal,
  run,
} from './support/installed'

test.skip(process.platform !== 'linux', 'They type through the X server')

const TUNDRA = [process.execPath, resolve('bin/tundra.js')]

test('tundra opens the app from the home folder', async ({ sandbox }) => {
  const env = { ...sandbox.env, ...DISPLAY }
  await run(TUNDRA, env, sandbox.home)
  await expectWorkingTerminal(TUNDRA, env, sandbox, sandbox.home)
})

test('tundra opens the app from a project whose package.json is broken, on a relative data dir', async ({
  sandbox,
}) => {
  writeFileSync(join(sandbox.root, 'package.json'), '{ "name": ')
  const env = { ...sandbox.env, ...DISPLAY }
  await run([...TUNDRA, '.'], { ...env, TUNDRA_HOME: 'data' }, sandbox.root)
  await expectWorkingTerminal(TUNDRA, env, sandbox, sandbox.root)
})

test('tundra opens the app from a folder that has been deleted', async ({ sandbox }) => {
  const folder = join(sandbox.home, 'gone')
  mkdirSync(folder)
  const env = { ...sandbox.env, ...DISPLAY }
  await run(['sh', '-c', 'rmdir "$PWD" && exec "$@"', 'sh', ...TUNDRA], env, folder)
  await expectWorkingTerminal(TUNDRA, env, sandbox, sandbox.home)
})

test('the tarball of the working tree installs, and opens the app from the home folder', async ({
  sandbox,
}) => {
  test.setTimeout(240_000)
  const quietly = ['--prefer-offline', '--no-audit', '--no-fund', '--no-update-notifier']
  // Without scripts, because `prepare` could build again under the other tests.
  const pack = ['npm', 'pack', '--ignore-scripts', '--json', '--pack-destination', sandbox.root]
  const [{ filename }] = JSON.parse(await run(pack, process.env, resolve('.')))
  const prefix = join(sandbox.root, 'npm prefix')
  await run(['npm', 'install', '-g', ...quietly, '--prefix', prefix, join(sandbox.root, filename)])

  // A copy stands in for Electron's download, which `npm run test:package` goes through.
  const installed = join(prefix, 'lib/node_modules/tundra')
  for (const name of ['dist', 'path.txt'])
    cpSync(resolve('node_modules/electron', name), join(installed, 'node_modules/electron', name), {
      recursive: true,
    })

  const tundra = [join(prefix, 'bin/tundra')]
  const env = { ...sandbox.env, ...DISPLAY }
  await expectCliAndMcp(tundra, env)
  await expectAppOpens(tundra, env, sandbox)
  if (hasOwnTmux()) expectBundledTmux(sandbox)
})
