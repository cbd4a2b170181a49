import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { screenOf, test } from '../../core/testing/fixtures'
import { isAlive } from '../../core/testing/sandbox'
import { BASH, enter, FISH, OLD_BASH, startShell, type, writeHomeFile, ZSH } from '../../core/testing/shells'
import { freePort } from '../../core/testing/requests'
import { ask, listenersOn, SERVER, startRig } from '../testing/on-demand-rig'

test.for([BASH, OLD_BASH, ZSH, FISH])(
  '$name: only the server is run again, in its folder and with its variables, and the shell keeps its state',
  async (shell, { installation, sandbox }) => {
    const [rig, port] = await Promise.all([startRig(installation), freePort()])
    writeHomeFile(sandbox, 'web/.keep', '')
    const session = await startShell(installation, sandbox, shell)
    const { id } = session
    await enter(
      session,
      `export FLAVOUR="$(printf '%s %s' 'sour' 'cherry')"; alias kept='echo still-$FLAVOUR'`,
    )
    const command = `PORT=${port} DEAF=1 node ${SERVER}`
    await type(session, `echo once >> count; cd web && ${command} && touch after; touch later\r`)
    await rig.untilServing(id)
    await type(session, 'touch unread\r')
    const folder = join(sandbox.home, 'web')
    expect(await rig.tundra.onDemand.mark(id)).toEqual({ command, folder, ports: [port] })

    for (const path of ['/first', '/second']) {
      const { pid } = await ask(port)
      await rig.sleep(id)
      expect(isAlive(pid)).toBe(false)
      expect(await ask(port, path)).toMatchObject({ cwd: folder, flavour: 'sour cherry', path })
    }
    await rig.sleep(id)
    await expect
      .poll(() => screenOf(sandbox, id))
      .toMatch(new RegExp(`Asleep until .* port ${port}\\.\n.*stopped\\.$`))
    rig.tundra.terminal.write(id, '\x03')
    await rig.untilState(id, 'idle')
    expect(await listenersOn(installation, port)).toEqual([])
    expect(spawnSync('grep', ['-rl', 'sour cherry', sandbox.dataDir], { encoding: 'utf8' }).stdout).toBe('')
    expect(readFileSync(join(session.dir, 'record.json'), 'utf8')).toContain('PORT=… DEAF=… node')

    await enter(session, 'kept')
    expect(screenOf(sandbox, id)).toContain('still-sour cherry')
    expect(readFileSync(join(sandbox.home, 'count'), 'utf8')).toBe('once\n')
    expect(['after', 'later', 'unread'].filter((name) => existsSync(join(folder, name)))).toEqual([])
    expect([rig.notices, rig.service.attention.items]).toEqual([[], []])
  },
)

test('npm run dev, repeated where bash records no repeats; keys start it, and another server is left alone', async ({
  installation,
  sandbox,
}) => {
  const [rig, port] = await Promise.all([startRig(installation), freePort()])
  const scripts = { dev: `node ${SERVER} 127.0.0.1:${port}; touch after` }
  const session = await startShell(
    installation,
    sandbox,
    BASH,
    'HISTCONTROL=ignoreboth; export npm_config_update_notifier=false',
  )
  const { id } = session
  await enter(session, 'npm run dev --silent')
  writeHomeFile(sandbox, 'package.json', JSON.stringify({ scripts }))
  await type(session, '\x1b[A\r')
  await rig.untilServing(id)
  expect(await rig.tundra.onDemand.mark(id)).toMatchObject({ command: 'npm run dev --silent' })
  const [{ name }, { pid }] = await Promise.all([rig.summary(id), ask(port)])

  await rig.sleep(id)
  // npm leaves the server an orphan. Not even a zombie may be left, which a lock file would take for the server.
  expect(() => process.kill(pid, 0)).toThrow('ESRCH')
  expect(await rig.summary(id)).toMatchObject({ name, waitingForInput: false, onDemand: { ports: [port] } })
  expect(existsSync(join(sandbox.home, 'after'))).toBe(false)
  for (const key of 'reload\r') rig.tundra.terminal.write(id, key)
  await expect.poll(() => screenOf(sandbox, id)).toContain('got reload')

  await rig.sleep(id)
  await rig.tundra.sessions.send(id, '\x03')
  await rig.untilState(id, 'idle')
  await type(session, `PORT=${port} node ${SERVER}\r`)
  await expect
    .poll(() => rig.tundra.sessionMemory.outlooks([id]))
    .toMatchObject([{ decision: { reason: 'it runs another server than the one that was marked' } }])
})

test('a terminal whose server could not be brought back is refused, with the reason', async ({
  installation,
  sandbox,
}) => {
  const [rig, port] = await Promise.all([startRig(installation), freePort()])
  const serve = `PORT=${port} DEAF=1 node ${SERVER}`
  const session = await startShell(installation, sandbox, BASH, `first() { :; }; second() { ${serve}; }`)
  const { id } = session
  for (const [line, reason] of [
    ['', 'no server is running in its foreground'],
    ['cat', 'what runs in its foreground is not listening on a TCP port'],
    ['first; second', 'it is not clear which command of the line is the server'],
    [`bash --norc -ic '${serve}; exit'`, 'its server was started by a shell inside'],
  ] as const) {
    await type(session, `${line}\r`)
    await expect
      .poll(() => rig.tundra.onDemand.mark(id).catch(String))
      .toContain(`cannot start on demand: ${reason}`)
    await type(session, '\x03')
    await rig.untilState(id, 'idle')
  }
  expect(await rig.summary(id)).not.toHaveProperty('onDemand')
})
