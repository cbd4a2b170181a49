import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished } from 'vitest'
import type { Installation } from '../installation'
import { test } from '../testing/fixtures'
import { isAlive, type Sandbox } from '../testing/sandbox'
import { startSshd } from '../testing/sshd'
import { type Host, HostUnreachableError } from './host'
import { SshLink } from './ssh/link'
import { MOST_LONG_RUNS } from './ssh/remote-run'
import { createSshHost } from './ssh/ssh-host'

/** The host gives up a silent link after 2 s, and ssh after 4 s. */
async function connect(sandbox: Sandbox, { local, dataDir, files }: Installation) {
  const sshd = await startSshd(sandbox)
  sshd.configure({ prelude: 'printf "Welcome\\nno newline"; echo noise >&2' })
  const timing = { beatSeconds: 0.5, keepAliveSeconds: 1 }
  const link = new SshLink('box', {
    local,
    dataDir,
    files,
    configFile: sshd.file('config'),
    connectsOnDemand: true,
    timing,
  })
  onTestFinished(() => {
    link.close()
    sshd.stop()
  })
  return { sshd, link, host: createSshHost(link) }
}

/** Starts a script that first prints a line, and gives that line once it has come. */
async function start(host: Host, script: string, cwd: string) {
  const abort = new AbortController()
  const printed = { stdout: '', stderr: '' }
  const done = host.run(['/bin/sh', '-c', script], {
    cwd,
    signal: abort.signal,
    onOutput: (bytes, stream) => (printed[stream] += bytes.toString()),
  })
  const settled = Promise.allSettled([done])
  onTestFinished(async () => {
    abort.abort()
    await settled
  })
  await expect.poll(() => printed.stdout).toContain('\n')
  return { abort, done, printed, pids: printed.stdout.trim().split(' ').map(Number) }
}

const UNTIL_RELEASED = 'until [ -e release ]; do sleep 0.05; done'

describe.each(['this machine', 'a remote host'])('on %s', (where) => {
  const hostOf = async (sandbox: Sandbox, installation: Installation) =>
    where === 'this machine' ? installation.local : (await connect(sandbox, installation)).host

  test('a program runs in its folder, and its output comes while it runs', async ({
    sandbox,
    installation,
  }) => {
    const host = await hostOf(sandbox, installation)
    const cwd = join(sandbox.root, `it's $(a) "b" é`)
    mkdirSync(cwd)
    const { done, printed } = await start(host, `pwd -P; ${UNTIL_RELEASED}; echo late >&2; exit 255`, cwd)
    expect(printed).toEqual({ stdout: `${realpathSync(cwd)}\n`, stderr: '' })
    writeFileSync(join(cwd, 'release'), '')
    expect(await done).toEqual({ code: 255, stdout: Buffer.alloc(0), stderr: '' })
    expect(printed.stderr).toBe('late\n')

    for (const folder of ['missing', 'release'])
      await expect(host.run(['pwd'], { cwd: join(cwd, folder) })).rejects.toThrow(
        `${folder} cannot be entered`,
      )
    await expect(host.run(['pwd'], { cwd: 'relative' })).rejects.toThrow('full path')
  })

  test('an abort lets the program clean up, ends its children, and spares the rest', async ({
    sandbox,
    installation,
  }) => {
    const host = await hostOf(sandbox, installation)
    const other = await start(host, `echo $$; ${UNTIL_RELEASED}`, sandbox.root)
    const stubborn = `sh -c 'trap "" TERM; echo $PPID $$; exec sleep 600'`
    const { abort, done, pids } = await start(
      host,
      `trap 'touch cleaned; exit' TERM; ${stubborn} & wait`,
      sandbox.root,
    )
    expect(pids.map(isAlive)).toEqual([true, true])
    abort.abort(new Error('Cancelled by the user'))
    await expect(done).rejects.toThrow('Cancelled by the user')
    await expect.poll(() => pids.filter(isAlive)).toEqual([])
    expect(existsSync(join(sandbox.root, 'cleaned'))).toBe(true)
    writeFileSync(join(sandbox.root, 'release'), '')
    expect((await other.done).code).toBe(0)

    const never = host.run(['touch', 'started'], { cwd: sandbox.root, signal: abort.signal })
    await expect(never).rejects.toThrow('Cancelled by the user')
    expect(existsSync(join(sandbox.root, 'started'))).toBe(false)
  })

  test('a listener that throws fails the call and ends the program', async ({ sandbox, installation }) => {
    const host = await hostOf(sandbox, installation)
    let pid = 0
    function onOutput(bytes: Buffer) {
      pid = Number(bytes.toString())
      throw new Error('Too much output')
    }
    await expect(host.run(['/bin/sh', '-c', 'echo $$; exec sleep 600'], { onOutput })).rejects.toThrow(
      'Too much',
    )
    await expect.poll(() => isAlive(pid)).toBe(false)
  })
})

test('a long command neither stops the heartbeat nor holds up other calls', async ({
  sandbox,
  installation,
}) => {
  const { sshd, host } = await connect(sandbox, installation)
  const pty = await host.openPty(['cat'], { PATH: sandbox.env.PATH! })
  let isOpen = true
  const exited = new Promise<void>((resolve) => pty.onExit(resolve)).then(() => (isOpen = false))
  onTestFinished(async () => {
    pty.close()
    await exited
  })
  const long = host.run([
    '/bin/sh',
    '-c',
    `cd "$1"; touch started; ${UNTIL_RELEASED}; echo done`,
    'sh',
    sandbox.root,
  ])
  await expect.poll(() => existsSync(join(sandbox.root, 'started'))).toBe(true)

  // Twice as many beats as the watchdog lets go missing.
  const heartbeat = join(sshd.dataDir(), 'heartbeat')
  const beats = () => (existsSync(heartbeat) ? Number(readFileSync(heartbeat, 'utf8')) : 0)
  const first = beats()
  await expect.poll(beats).toBeGreaterThan(first + 8)
  expect(await host.readFiles([join(sandbox.root, 'started')])).toEqual([''])
  writeFileSync(join(sandbox.root, 'release'), '')
  expect(String((await long).stdout)).toBe('done\n')
  expect([isOpen, sshd.logins()]).toEqual([true, 1])
})

test('long commands past the limit wait their turn, and can be given up meanwhile', async ({
  sandbox,
  installation,
}) => {
  const { sshd, host } = await connect(sandbox, installation)
  await Promise.all(
    Array.from({ length: MOST_LONG_RUNS }, () => start(host, `echo $$; ${UNTIL_RELEASED}`, sandbox.root)),
  )
  const abort = new AbortController()
  const givenUp = host.run(['touch', 'started'], { cwd: sandbox.root, signal: abort.signal })
  const waiting = Array.from({ length: 8 }, () => host.run(['test', '-e', 'release'], { cwd: sandbox.root }))
  expect((await host.run(['true'], { isBrief: true })).code).toBe(0)
  abort.abort(new Error('Cancelled by the user'))
  await expect(givenUp).rejects.toThrow('Cancelled by the user')
  writeFileSync(join(sandbox.root, 'release'), '')
  expect((await Promise.all(waiting)).map(({ code }) => code)).toEqual(waiting.map(() => 0))
  expect([existsSync(join(sandbox.root, 'started')), sshd.logins()]).toEqual([false, 1])
})

test.for(['cut', 'silence', 'close'] as const)(
  'a long command fails with its link, and ends once the host knows (%s)',
  async (how, { sandbox, installation }) => {
    const { sshd, link, host } = await connect(sandbox, installation)
    const { done, pids } = await start(host, 'echo $$; exec sleep 600', sandbox.root)
    if (how === 'close') link.close()
    else sshd[how]()
    await expect(done).rejects.toBeInstanceOf(HostUnreachableError)
    if (how === 'silence') sshd.cut()
    await expect.poll(() => pids.filter(isAlive)).toEqual([])
  },
)
