import { rmSync } from 'node:fs'
import { describe, expect, onTestFinished } from 'vitest'
import { type Installation, openInstallation } from '../installation'
import { isLive } from '../model/session'
import { readProcesses } from '../processes/process-table'
import { createSession } from '../sessions/create'
import { loadSession } from '../sessions/load'
import { CLI, testOn, TMUX_VERSIONS } from '../testing/fixtures'
import { createSandbox, type Sandbox } from '../testing/sandbox'

const serverPid = (sandbox: Sandbox) => Number(sandbox.tmux('display', '-p', '#{pid}'))

function reportedKinds({ incidents }: Installation) {
  const kinds: string[] = []
  incidents.on('incident', ({ kind }) => kinds.push(kind))
  return kinds
}

describe.each(TMUX_VERSIONS)('on $name', ({ tmuxDir }) => {
  const test = testOn(tmuxDir)

  test('a deleted socket is made again, by the same server', async ({ installation, sandbox }) => {
    const { id, server } = await createSession(installation, { command: ['cat'] })
    const later = openInstallation(CLI, sandbox.env)
    const [pid, kinds] = [serverPid(sandbox), reportedKinds(later)]
    rmSync(server.socket)

    expect(isLive(await loadSession(later, id))).toBe(true)
    expect([serverPid(sandbox), kinds]).toEqual([pid, ['socket-deleted']])
  })

  test("a stopped server is resumed, and another data dir's is not", async ({ installation, sandbox }) => {
    const other = createSandbox({ tmuxDir })
    onTestFinished(() => other.dispose())
    await createSession(openInstallation(CLI, other.env), { command: ['cat'] })
    const { id } = await createSession(installation, { command: ['cat'] })
    const [pids, kinds] = [[other, sandbox].map(serverPid), reportedKinds(installation)]
    await installation.local.signal(pids, 'SIGSTOP')

    expect(isLive(await loadSession(installation, id))).toBe(true)
    expect(kinds).toEqual(['server-stopped'])
    expect((await readProcesses(installation.local, pids)).get(pids[0]!)?.state).toBe('T')
  })
})
