import { spawn, spawnSync } from 'node:child_process'
import { copyFileSync, existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { join as shellJoin } from 'shlex'
import { globSync } from 'tinyglobby'
import { describe, expect, onTestFinished } from 'vitest'
import { outsideSessions } from '../hosts/containment'
import { type Installation, openInstallation } from '../installation'
import { createSession } from '../sessions/create'
import { CLI, test } from '../testing/fixtures'
import { isAlive, type Sandbox } from '../testing/sandbox'
import { startSshd } from '../testing/sshd'
import { parseListeningSockets, parseLsofPorts } from './open-files'
import { findOwnedProcesses } from './ownership'
import { parseProcStat, parsePsRow, readArguments, readProcesses, readVariable } from './process-table'
import { setKillOrder, terminateProcesses } from './terminate'

/** Runs a script that writes pids to the named files, and gives those. */
async function start(installation: Installation, { home }: Sandbox, script: string, files: string[]) {
  const session = await createSession(installation, { command: ['bash', '-c', `${script}\nsleep 600`] })
  const read = () =>
    files.map((name) => (existsSync(join(home, name)) ? Number(readFileSync(join(home, name), 'utf8')) : 0))
  await expect.poll(() => read().every(Boolean)).toBe(true)
  const owner = { id: session.id, roots: [session.pane.pid] }
  const end = (graceMs: number) =>
    terminateProcesses(session.server.processes, owner, { hangUp: [], spare: [], graceMs })
  return { session, owner, pids: read(), end }
}

const sleeper = (file: string, setUp: string) =>
  `perl -MPOSIX -e '${setUp}; open F, ">${file}"; print F $$; close F; sleep 600'`

describe('ending', () => {
  test('reaches orphaned, detached, unmarked and stubborn children', async ({ installation, sandbox }) => {
    const script = [
      sleeper('detached', 'fork and exit; setsid'),
      `env -u TUNDRA_SESSION ${sleeper('unmarked', 'fork and exit')}`,
      `${sleeper('stubborn', '$SIG{INT} = $SIG{HUP} = "IGNORE"')} &`,
    ].join('\n')
    const { pids, end } = await start(installation, sandbox, script, ['detached', 'unmarked', 'stubborn'])
    await end(50)
    expect(pids.filter(isAlive)).toEqual([])
  })

  test('lets a stopped program clean up', async ({ installation, sandbox }) => {
    const setUp = 'fork and exit; setsid; $SIG{INT} = sub { open G, ">cleaned"; exit }'
    const { pids, end } = await start(installation, sandbox, sleeper('pid', setUp), ['pid'])
    await installation.local.signal(pids, 'SIGSTOP')
    await expect
      .poll(async () => (await readProcesses(installation.local, pids)).get(pids[0]!)?.state)
      .toBe('T')
    await end(20_000)
    expect(existsSync(join(sandbox.home, 'cleaned'))).toBe(true)
  })

  test("spares shared daemons and other sessions' processes", async ({ installation, sandbox }) => {
    const other = await start(installation, sandbox, sleeper('other', 'fork and exit; setsid'), ['other'])
    const script = `tmux -f /dev/null new-session -dP -F '#{pane_pid}' 'sleep 600' >pane
eval "$(ssh-agent -s -a "$HOME/agent.sock")"; echo $SSH_AGENT_PID >agent`
    const { pids, end } = await start(installation, sandbox, script, ['pane', 'agent'])
    try {
      await end(50)
      expect([...pids, ...other.pids].map(isAlive)).toEqual([true, true, true])
    } finally {
      // ssh-agent hides its environment, by which the sandbox finds what to end.
      await installation.local.signal(pids, 'SIGKILL')
    }
  })
})

describe('a detached process', () => {
  test("is its data dir's, also where two sessions have one id", async ({ installation, sandbox }) => {
    const id = 'tabcdefg'
    const [other, link] = ['other data', 'link'].map((name) => join(sandbox.root, name)) as [string, string]
    mkdirSync(other)
    symlinkSync(sandbox.dataDir, link)
    // As in the first release, these carry the two variables and no other mark.
    const pids = [sandbox.dataDir, link, other, undefined].map((TUNDRA_HOME) => {
      const env = { ...sandbox.env, TUNDRA_SESSION: id, TUNDRA_HOME }
      return spawn('perl', ['-e', 'sleep 600'], { env, detached: true, stdio: 'ignore' }).pid!
    })
    const end = async (ending: Installation) =>
      terminateProcesses((await ending.servers('local')).processes, { id, roots: [] }, { spare: [] })

    await end(installation)
    expect(pids.map(isAlive)).toEqual([false, false, true, true])
    await end(openInstallation(CLI, { ...sandbox.env, TUNDRA_HOME: other }))
    expect(pids.map(isAlive)).toEqual([false, false, false, true])
  })

  test.runIf(process.platform === 'linux')(
    'is found without its variables, unless it is an app or one of ours',
    async ({ installation, sandbox }) => {
      // HOME is how the sandbox finds what a failed test leaves behind.
      const bare = (file: string, setUp = '1') => `env -i HOME="$HOME" setsid -f ${sleeper(file, setUp)}`
      const other = await start(installation, sandbox, bare('other'), ['other'])
      copyFileSync('/usr/bin/perl', join(sandbox.home, 'chat'))
      const withHelper = 'fork or exec "perl", "-e", "sleep 600", "--", "--type=zygote"'
      const script = [
        bare('bare'),
        `TUNDRA_HOME=/elsewhere setsid -f ${sleeper('moved', '1')}`,
        bare('app', withHelper).replace('perl', './chat'),
        `setsid -f ${shellJoin(outsideSessions('daemon', []))} ${sleeper('watcher', '1')}`,
      ].join('\n')
      const { pids, end } = await start(installation, sandbox, script, ['bare', 'moved', 'app', 'watcher'])
      await expect.poll(() => spawnSync('pgrep', ['-P', String(pids[2]), '-f', 'zygote$']).status).toBe(0)
      await end(50)
      expect([...pids, ...other.pids].map(isAlive)).toEqual([false, false, true, true, true])
      expect(killScore(pids[3]!)).toBeLessThanOrEqual(killScore(process.pid))
    },
  )
})

const killScore = (pid: number) => Number(readFileSync(`/proc/${pid}/oom_score_adj`, 'utf8'))

test.runIf(process.platform === 'linux').for(['local', 'box'])(
  "out of memory, the kernel picks a session's program first, and the blamed one's before that (%s)",
  async (host, { sandbox }) => {
    if (host === 'box') {
      const sshd = await startSshd(sandbox)
      onTestFinished(() => sshd.stop())
    }
    const installation = openInstallation(CLI, sandbox.env)
    const create = () => createSession(installation, { host, command: ['cat'] })
    const [blamed, other] = [await create(), await create()]
    const { server, pane } = blamed
    const [tmux] = await server.run([['display', '-p', '#{pid}']])
    const programs = [blamed, other].map(({ record }) => record.pids[0]!)
    const tmuxsChildren = String(spawnSync('pgrep', ['-P', tmux!]).stdout)
      .trim()
      .split('\n')
    // The hub's program, and each session's wrapper and log writer.
    expect(tmuxsChildren).toHaveLength(5)
    const highestOfTmux = () => Math.max(...[tmux, ...tmuxsChildren].map(Number).map(killScore))
    expect(programs.map(killScore)).toEqual([500, 500])

    const owner = { id: blamed.id, roots: [pane.pid] }
    await setKillOrder(server.processes, owner, 'first')
    expect(programs.map(killScore)).toEqual([1000, 500])
    expect(highestOfTmux()).toBeLessThanOrEqual(200)
    await setKillOrder(server.processes, owner, 'usual')
    expect(programs.map(killScore)).toEqual([500, 500])
  },
)

describe('reading', () => {
  test('only `Processes` lists a whole host, or works out whose a process is', () => {
    const files = globSync('src/**/*.ts', { ignore: ['**/*.test.ts', 'src/core/processes/**'] })
    const bypass = /\b(readAllProcesses|listPids|findOwnedProcesses|findMarkedOwners)\b|'\/proc\/?'/
    expect(files).toContain('src/core/sessions/end.ts')
    expect(files.filter((file) => bypass.test(readFileSync(file, 'utf8')))).toEqual([
      'src/core/testing/sandbox.ts',
    ])
  })

  test("a process's arguments and variables", async ({ installation, sandbox }) => {
    const { session, pids } = await start(installation, sandbox, `${sleeper('pid', '1')} word`, ['pid'])
    expect((await readArguments(installation.local, pids))[0]?.at(-1)).toBe('word')
    expect(await readVariable(installation.local, pids, 'TUNDRA_SESSION')).toEqual([session.id])
    expect(await readVariable(installation.local, pids, 'TUNDRA')).toEqual([null])
  })

  test('a family follows births and deaths', async ({ installation, sandbox }) => {
    const script = 'echo $$ >pid; until [ -e go ]; do sleep 0.05; done; tail -f /dev/null'
    const { session } = await start(installation, sandbox, script, ['pid'])
    const tail = async () =>
      (await session.server.processes.onTerminals([session.pane]))[0]?.find(({ name }) => name === 'tail')
    expect(await tail()).toBeUndefined()

    await installation.local.writeFile(join(sandbox.home, 'go'), '')
    await expect.poll(tail).toBeDefined()
    await installation.local.signal([(await tail())!.pid], 'SIGKILL')
    await expect.poll(tail).toBeUndefined()
  })
})

test("a container's process on a terminal of the same number is not the session's", async ({
  installation,
}) => {
  // Above the kernel's highest pid, so that they name no real process.
  const [root, orphan, stranger] = [5_000_001, 5_000_002, 5_000_003]
  const onPtsZero = (pid: number, session: number) =>
    parseProcStat(`${pid} (sh) S 1 ${pid} ${session} 34816 ${pid} 0 0 0 0 0 0 0 0 0 20 0 1 0 555 0 0\n`)!
  const all = [onPtsZero(root, root), onPtsZero(orphan, root), onPtsZero(stranger, stranger)]
  const table = new Map(all.map((entry) => [entry.pid, entry]))

  const owned = await findOwnedProcesses(installation.local, table, [{ id: 'ours', roots: [root] }])

  expect(owned.get('ours')?.map(({ pid }) => pid)).toEqual([root, orphan])
})

describe('parsing', () => {
  test('any name survives /proc/PID/stat', () => {
    const name = fc.array(fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom(') ', '(', '\n', ' S 1 ')))
    fc.assert(
      fc.property(name, (pieces) => {
        const text = `42 (${pieces.join('')}) S 7 8 9 34816 10 4194304 0 0 0 0 0 0 0 0 20 0 1 0 555 0 0\n`
        expect(parseProcStat(text)).toEqual({
          pid: 42,
          parent: 7,
          group: 8,
          tty: '34816:9',
          foregroundGroup: 10,
          state: 'S',
          name: pieces.join(''),
          started: '555',
        })
      }),
    )
  })

  test('noise is no process and no socket', () => {
    fc.assert(
      fc.property(fc.string({ unit: 'binary' }), (noise) => {
        expect([parseProcStat(noise), parsePsRow(noise)]).toEqual([null, null])
        expect(parseListeningSockets(noise).size + parseLsofPorts(noise).size).toBe(0)
      }),
    )
  })

  test("macOS's ps and lsof", () => {
    expect(
      parsePsRow('  501   1   501 ??          0 Ss   Mon Jan  5 09:03:07 2026     Google Chrome  '),
    ).toMatchObject({
      pid: 501,
      tty: null,
      state: 'S',
      name: 'Google Chrome',
    })
    expect(parsePsRow('77 76 77 ttys003 90 S+ Mon Jan 12 09:03:07 2026 zsh')).toMatchObject({
      tty: 'ttys003',
      foregroundGroup: 90,
    })
    expect([...parseLsofPorts('p10\nf5\nn[::1]:5173\nf6\nn*:9229\np11\nf3\nn127.0.0.1:80\n')]).toEqual([
      [10, 5173],
      [11, 80],
    ])
  })
})
