import { execFile } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { describe, expect } from 'vitest'
import { logDir } from '../core/output/log-writer'
import { sessionDir } from '../core/storage/data-dir'
import { CLI, screenOf, test, testOn, TMUX_VERSIONS } from '../core/testing/fixtures'
import { isAlive, type Sandbox } from '../core/testing/sandbox'

const run = promisify(execFile)
const GAP = expect.stringMatching(/^\[Tundra: output may be missing here.*was killed]$/)

async function tundra({ env, home }: Sandbox, command: string, ...args: string[]) {
  return JSON.parse((await run(CLI[0]!, [CLI[1]!, command, '--json', ...args], { env, cwd: home })).stdout)
}

/** Kills the writer's shell, and the `dd` that it is waiting for. */
async function killWriter({ dataDir }: Sandbox, id: string) {
  const writer = readFileSync(join(logDir(sessionDir(dataDir, id)), 'writer'), 'utf8').trim()
  const pids = [writer, (await run('pgrep', ['-P', writer])).stdout].map(Number)
  for (const pid of pids) process.kill(pid, 'SIGKILL')
  await expect.poll(() => pids.some(isAlive)).toBe(false)
}

describe.each(TMUX_VERSIONS)('on $name', ({ tmuxDir }) => {
  const test = testOn(tmuxDir)

  test('a killed log writer starts again for a send or a read, and the gap is marked', async ({
    sandbox,
  }) => {
    const { id } = await tundra(sandbox, 'run', '--wait', '30000', 'sh', '-c', 'stty -echo; echo one; cat')
    const lines = async () =>
      (await tundra(sandbox, 'read', id, '--since', `${id}.0.0`)).lines.filter(Boolean)

    await killWriter(sandbox, id)
    await tundra(sandbox, 'send', id, 'two')
    await expect.poll(lines).toEqual(['one', GAP, 'two'])

    await killWriter(sandbox, id)
    sandbox.tmux('send-keys', '-t', `=${id}:`, 'lost', 'Enter')
    await expect.poll(() => screenOf(sandbox, id)).toContain('lost')
    await Promise.all([lines(), lines()])
    sandbox.tmux('send-keys', '-t', `=${id}:`, 'three', 'Enter')
    await expect.poll(lines).toEqual(['one', GAP, 'two', GAP, 'three'])
  })
})

test('a command that finishes after its log writer was killed has the gap marked', async ({ sandbox }) => {
  const script = 'echo one; until [ -f go ]; do sleep 0.05; done; echo lost'
  const { id, pid } = await tundra(sandbox, 'run', '--wait', '0', 'sh', '-c', script)
  await tundra(sandbox, 'wait', id, '--for', 'pattern', '--pattern', 'one')
  await killWriter(sandbox, id)
  writeFileSync(join(sandbox.home, 'go'), '')
  await expect.poll(() => isAlive(pid)).toBe(false)
  await tundra(sandbox, 'wait', id, '--for', 'exit')
  expect((await tundra(sandbox, 'read', id)).lines.filter(Boolean)).toEqual(['one', GAP])
})

test('from a deleted folder, commands work, or say that it is gone if they need it', async ({ sandbox }) => {
  const fromDeleted = (...args: string[]) =>
    run('sh', ['-c', 'mkdir gone && cd gone && rmdir ../gone && exec "$@"', 'sh', ...CLI, ...args], {
      env: sandbox.env,
      cwd: sandbox.home,
    })
  for (const args of [['run', 'true'], ['run', '--cwd', 'sub', 'true'], ['.']])
    await expect(fromDeleted(...args)).rejects.toThrow('The current folder has been deleted')

  const slow = `${'a'.repeat(22)}! aa`
  expect((await fromDeleted('run', '--wait', '30000', '--cwd', '~', 'echo', slow)).stdout).toBe(`${slow}\n`)
  expect((await fromDeleted('search', '--regex', '(a+)+$')).stdout).toContain(slow)
})
