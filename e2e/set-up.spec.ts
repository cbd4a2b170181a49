// The project's own scripts, run in a copy of them.
import { existsSync, readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from './support/app'
import { copyScripts, run, runScript } from './support/installed'

test('test:all goes on after a failure, and names each suite that did not pass', async ({ sandbox }) => {
  const project = copyScripts(sandbox)
  const scripts = {
    test: 'exit 3',
    'test:package': 'touch packaged',
    'test:faults': 'touch tortured',
    'test:pressure': 'true',
    'test:vm': 'true',
  }
  writeFileSync(join(project, 'package.json'), JSON.stringify({ scripts }))

  await expect(run([process.execPath, 'scripts/test-all.mjs'], sandbox.env, project)).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringMatching(
      /test: FAILED with exit code 3.*\n.*test:package: passed.*\n.*test:agents: FAILED.*\n.*test:faults: passed.*\n.*test:pressure: passed.*\n.*test:vm: passed.*\n.*4 of 6 suites passed\n$/,
    ),
  })
  expect(readdirSync(project)).toEqual(expect.arrayContaining(['packaged', 'tortured']))
})

test('where tmux cannot be fetched, set-up warns and asks for the system one, and CI fails', async ({
  sandbox,
}) => {
  const project = copyScripts(sandbox)
  const script = `import { provideTmux, tmuxForTests } from './scripts/setup/tmux.mjs'
    import { appRequirements } from './scripts/setup/requirements.mjs'
    provideTmux()
    console.log(appRequirements.find(({ apt }) => apt === 'tmux').isPresent(), tmuxForTests())`
  const env = { PATH: sandbox.home }

  expect(await runScript(script, env, project)).toMatchObject({
    stdout: 'false null\n',
    stderr: expect.stringMatching(/WARNING: tmux 3.6a cannot be fetched: micromamba is not installed/),
  })
  await expect(runScript(script, { ...env, CI: 'true' }, project)).rejects.toThrow(
    'CI must test on tmux 3.6a',
  )
})

test('a Linux package is not built without tmux', async ({ sandbox }) => {
  test.skip(process.platform !== 'linux', 'A Mac package may go without it')
  const project = copyScripts(sandbox)
  const script = `import { buildPackages } from './scripts/package/build-packages.mjs'
    await buildPackages([])`

  await expect(runScript(script, { PATH: sandbox.home }, project)).rejects.toThrow(
    'tmux 3.6a cannot be fetched',
  )
  expect(existsSync(join(project, 'dist'))).toBe(false)
})
