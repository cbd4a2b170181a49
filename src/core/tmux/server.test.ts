import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { describe, expect } from 'vitest'
import { isLive } from '../model/session'
import { createSession } from '../sessions/create'
import { listSessions, loadSession } from '../sessions/load'
import { testOn, TMUX_VERSIONS } from '../testing/fixtures'

describe.each(TMUX_VERSIONS)('on $name', ({ tmuxDir }) => {
  const test = testOn(tmuxDir)

  test('a server that is still starting counts as none', async ({ installation, sandbox }) => {
    const server = await installation.server('local')
    // It stays without a session for as long as this client's input is open.
    const [program, ...args] = await server.argv('start-server', ';', 'source-file', '-')
    const starter = spawn(program!, args, { env: sandbox.env })
    await expect.poll(() => sandbox.tmux('display', '-p', '#{pid}')).toMatch(/\d/)

    expect(await listSessions(installation, 'local')).toEqual({ sessions: [], orphans: [] })
    const { id } = await createSession(installation, { command: ['cat'] })
    starter.stdin.end()
    await once(starter, 'exit')
    expect(isLive(await loadSession(installation, id))).toBe(true)
  })
})
