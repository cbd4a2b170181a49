// The first release's own code, built from the history, leaves its sessions and an MCP server running.
import { execFileSync, spawn } from 'node:child_process'
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { countControlClients, watchersOf } from '../../src/core/testing/watcher'
import { expect, test } from '../support/app'
import { run } from '../support/installed'

const FIRST_RELEASE = '07a7ac5'

async function buildFirstRelease(folder: string, target = 'build:cli') {
  mkdirSync(folder)
  await run(
    ['sh', '-c', `git archive ${FIRST_RELEASE} | tar -x -C "$1"`, 'sh', folder],
    process.env,
    resolve('.'),
  )
  symlinkSync(resolve('node_modules'), join(folder, 'node_modules'))
  await run(['npm', 'run', '--silent', target], process.env, folder)
  return join(folder, 'bin/tundra.js')
}

test("the first release's sessions and MCP server go on beside this release", async ({ app, sandbox }) => {
  const script = await buildFirstRelease(join(sandbox.root, 'first'))
  const first = async (...args: string[]) =>
    JSON.parse(
      await run(
        [process.execPath, script, '--json', ...args],
        { ...sandbox.env, STAGE: 'test' },
        sandbox.home,
      ),
    )
  const shell = await first('run', '--name', 'shell')
  await first('send', 'shell', 'trap "touch ~/trapped" EXIT')
  const mcp = new Client({ name: 'test', version: '1' })
  await mcp.connect(
    new StdioClientTransport({ command: process.execPath, args: [script, 'mcp'], env: sandbox.env }),
  )
  try {
    await app.launch()
    const old = app.terminal(shell.id)
    await expect(app.terminals).toHaveCount(2)
    await app.shortcut('Digit1')
    await app.settled()
    await old.focus()
    await old.run('echo old $((6 * 7))')
    await old.expectText('old 42')

    const fresh = await app.cli('run', '--', 'cat')
    const twin = await mcp.callTool({
      name: 'interact_with_process',
      arguments: { pid: fresh.pid, input: 'x' },
    })
    expect(twin.isError).toBe(true)
    const job = await mcp.callTool({
      name: 'start_process',
      arguments: { command: 'expr 7 + 8', timeout_ms: 30_000 },
    })
    expect(job.structuredContent).toMatchObject({ exitCode: 0, lines: ['15'] })
    expect(await app.cli('ls')).toContainEqual(expect.objectContaining({ id: fresh.id, pid: fresh.pid }))

    await app.cli('sleep', 'shell')
    await app.cli('send', 'shell', 'echo "$STAGE $(ls ~/trapped 2>/dev/null)|" >stage')
    await expect(() => expect(readFileSync(join(sandbox.home, 'stage'), 'utf8')).toBe('test |\n')).toPass()
    await expect(old.node).toContainText('old 42')
  } finally {
    await mcp.close()
  }
})

test("the first release's app, which knows no lock, does not share tmux with the watcher", async ({
  app,
  sandbox,
}) => {
  // Its app needs two packages that this release does without, and finds them in the folder above.
  const above = join(sandbox.root, 'release')
  const appDir = join(above, 'first')
  const packages = ['electron-log@5', '@xterm/addon-web-links@0.12.0']
  await run(['npm', 'install', '--no-save', '--ignore-scripts', '--prefix', above, ...packages])
  const script = await buildFirstRelease(appDir, 'build')
  const { id } = JSON.parse(await run([process.execPath, script, '--json', 'run'], sandbox.env, sandbox.home))
  const firstServer = ['-S', join(sandbox.dataDir, 'tmux.sock')]
  const counts = countControlClients({
    tmux: (...args) =>
      execFileSync('tmux', [...firstServer, ...args], { env: sandbox.env, encoding: 'utf8' }),
  })
  spawn(process.execPath, ['bin/tundra.js', 'serve', '--watcher'], { env: sandbox.env, stdio: 'ignore' })
  await expect.poll(counts).toEqual([1])

  // That app does not start without a project at or above its starting folder.
  writeFileSync(join(sandbox.home, 'package.json'), '{ "name": "home" }')
  await app.launch({ appDir })
  await expect.poll(() => watchersOf(sandbox)).toEqual([])
  // Even a watcher that starts now keeps away.
  await run([process.execPath, resolve('bin/tundra.js'), 'serve', '--watcher'], sandbox.env)
  await app.cli('send', id, 'echo old $((6 * 7))')
  await app.terminal(id).expectText('old 42')
  expect(counts()).toEqual([1, 1])
  expect((await app.cli('doctor')).checks).toContainEqual(
    expect.objectContaining({ name: 'watching', detail: expect.stringContaining('earlier release') }),
  )
})
