import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { describe, expect } from 'vitest'
import type { Installation } from '../installation'
import { createSession } from '../sessions/create'
import { test } from '../testing/fixtures'
import { isAlive, type Sandbox } from '../testing/sandbox'
import { parseListeningSockets, parseLsofPorts } from './listening-ports'
import { findOwnedProcesses } from './ownership'
import { parseProcStat, parsePsRow, readArguments, readProcesses, readVariable } from './process-table'
import { terminateProcesses } from './terminate'

/** Runs a script that writes pids to the named files, and gives those. */
async function start(installation: Installation, { home }: Sandbox, script: string, files: string[]) {
  const session = await createSession(installation, { command: ['bash', '-c', `${script}\nsleep 600`] })
  const read = () =>
    files.map((name) => (existsSync(join(home, name)) ? Number(readFileSync(join(home, name), 'utf8')) : 0))
  await expect.poll(() => read().every(Boolean)).toBe(true)
  const owner = { id: session.id, roots: [session.pane.pid] }
  const end = (graceMs: number) =>
    terminateProcesses(installation.local, owner, { hangUp: [], spare: [], graceMs })
  return { session, pids: read(), end }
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

describe('reading', () => {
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
