import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { openInstallation } from '../installation'
import { createSession } from '../sessions/create'
import { endAllSessions } from '../sessions/end'
import { describeEveryHost } from '../sessions/find'
import { cliJson, runCli } from '../testing/cli'
import { copyOfTmux, startFirstReleaseSession } from '../testing/earlier-server'
import { BUNDLED_TMUX, CLI, test } from '../testing/fixtures'
import { isAlive, type Sandbox } from '../testing/sandbox'

const OLD = 'told0001'
const recordOf = ({ dataDir }: Sandbox, id: string) =>
  JSON.parse(readFileSync(join(dataDir, 'sessions', id, 'record.json'), 'utf8'))
const listener = { output() {}, notification() {}, closed() {} }

test("the first release's terminals stay usable, and move to the new server when they wake", async ({
  sandbox,
}) => {
  const awkward = 'two\nLINES=of "#{text}" $HOME'
  const old = startFirstReleaseSession(sandbox, copyOfTmux(sandbox).path, OLD, [`STAGE=${awkward}`, 'EMPTY='])
  const fresh = await cliJson(sandbox, ['run'])
  await cliJson(sandbox, ['send', OLD, 'echo old >>seen'])
  await cliJson(sandbox, ['send', fresh.id, 'echo new >>seen'])
  await expect.poll(() => readFileSync(join(sandbox.home, 'seen'), 'utf8')).toBe('old\nnew\n')
  expect(await cliJson(sandbox, ['ls'])).toMatchObject([{ id: OLD, pid: old.pid }, { pid: fresh.pid }])
  expect((await runCli(sandbox, ['doctor'])).stdout).toMatch(/for new terminals.*for earlier terminals/)
  // The first release passes over a record of version 2, and so cannot wake a twin of it.
  expect([recordOf(sandbox, OLD).version, recordOf(sandbox, fresh.id).version]).toEqual([1, 2])

  await cliJson(sandbox, ['sleep', '--force', OLD])
  // Starting a session tidies, which ends the emptied server.
  await cliJson(sandbox, ['run', 'true'])
  await expect.poll(() => isAlive(old.serverPid)).toBe(false)
  await cliJson(sandbox, ['send', OLD, 'printf %s "$STAGE/${EMPTY-unset}/${LINES_OF-}" >stage'])
  await expect.poll(() => readFileSync(join(sandbox.home, 'stage'), 'utf8')).toBe(`${awkward}//`)
  expect(recordOf(sandbox, OLD)).toMatchObject({ version: 2, server: recordOf(sandbox, fresh.id).server })
})

test('kill --all ends every server, also one whose socket was deleted', async ({ sandbox, installation }) => {
  const old = startFirstReleaseSession(sandbox, copyOfTmux(sandbox).path, OLD)
  const { id, server } = await createSession(installation, {})
  const pids = [old.pid, old.serverPid, Number(await server.run([['display', '-p', '#{pid}']]))]
  rmSync(join(sandbox.dataDir, 'tmux.sock'))

  expect(await cliJson(sandbox, ['kill', '--all'])).toEqual({ ended: [OLD, id] })
  await expect.poll(() => pids.filter(isAlive)).toEqual([])
})

test('a server is attached to with its own copy of tmux, after an upgrade has replaced the original', async ({
  sandbox,
}) => {
  const tmux = copyOfTmux(sandbox, '3.9')
  sandbox.useTmux(tmux.path)
  const { record } = await createSession(openInstallation(CLI, sandbox.env), {})
  tmux.takeAway()
  rmSync(join(sandbox.dataDir, 'settings.json'))

  const server = await openInstallation(CLI, sandbox.env).serverOf(record)
  const client = await server.attach(listener)
  expect(await client.run([['display', '-p', '#{version}']])).toEqual(['3.9'])
  await client.close()
})

test.runIf(process.platform === 'linux')(
  'on Linux a server with no copy is attached to with its own deleted binary',
  async ({ sandbox, installation }) => {
    const tmux = copyOfTmux(sandbox, '3.9')
    startFirstReleaseSession(sandbox, tmux.path, OLD)
    rmSync(tmux.path)

    const client = await (await installation.serverOf({ host: 'local' })).attach(listener)
    expect(await client.run([['display', '-p', '#{version}']])).toEqual(['3.9'])
    await client.close()
  },
)

test('with no client left, the CLI and doctor give both versions and a remedy that keeps the output', async ({
  sandbox,
  installation,
}) => {
  const tmux = copyOfTmux(sandbox, '3.9')
  startFirstReleaseSession(sandbox, tmux.path, OLD)
  tmux.takeAway()
  const { name } = await installation.server('local')
  const problem = new RegExp(
    `running on tmux 3\\.9, but this machine has only tmux ${name}.*tundra sleep --force`,
  )

  const [listing, doctor] = [await runCli(sandbox, ['ls']), await runCli(sandbox, ['doctor'])]
  expect(listing).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(OLD),
    stderr: expect.stringMatching(problem),
  })
  expect(listing.stderr.match(/tmux 3\.9, but/g)).toHaveLength(1)
  expect(doctor).toMatchObject({ code: 1, stdout: expect.stringMatching(problem) })
  await expect((await installation.serverOf({ host: 'local' })).attach(listener)).rejects.toThrow(problem)

  await cliJson(sandbox, ['send', OLD, 'echo kept $((6 * 7)); touch done'])
  await expect.poll(() => existsSync(join(sandbox.home, 'done'))).toBe(true)
  await cliJson(sandbox, ['sleep', '--force', OLD])
  await cliJson(sandbox, ['wake', OLD])
  expect(sandbox.tmux('capture-pane', '-p', '-S', '-', '-t', `=${OLD}:`)).toContain('kept 42')
})

test.runIf(existsSync(BUNDLED_TMUX))(
  'a server that answers no tmux here is named, is never given a twin, and can still be ended',
  async ({ sandbox }) => {
    const { record, server } = await createSession(openInstallation(CLI, sandbox.env), { command: ['cat'] })
    const pids = [record.pids[0]!, Number(await server.run([['display', '-p', '#{pid}']]))]
    await server.host.run(['chmod', '0', (await server.argv())[0]!])
    const downgraded = openInstallation(CLI, sandbox.env, { appDir: sandbox.root })
    const { name } = await downgraded.server('local')
    // A system tmux of 3.6 or later talks to ours, and leaves nothing to mend.
    const talks = name! >= '3.6'

    const [session] = await describeEveryHost(downgraded, () => true)
    expect([
      session?.summary.state === 'unknown',
      session?.outage?.problem?.includes(`tmux 3.6a, but this machine has only tmux ${name}`),
    ]).toEqual(talks ? [false, undefined] : [true, true])
    expect(await endAllSessions(downgraded, {})).toEqual([record.id])
    await expect.poll(() => pids.filter(isAlive)).toEqual([])
  },
)
