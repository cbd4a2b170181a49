import fc from 'fast-check'
import { describe, expect } from 'vitest'
import type { Host } from '../hosts/host'
import { test } from '../testing/fixtures'
import { parseMacMemory, readHostMemory } from './host-memory'
import { decidePressure, parseStalls } from './pressure'
import { measureProcesses, parseMacFootprints, parseRollup } from './process-memory'

const MIB = 2 ** 20
const MEMINFO = 'MemTotal: 16777216 kB\nMemFree: 1024 kB\nMemAvailable: 8388608 kB\n'

const linuxWith = (host: Host, files: Record<string, string | number>): Host => ({
  ...host,
  info: async () => ({ ...(await host.info()), platform: 'linux' }),
  readFiles: async (paths) => paths.map((path) => (path in files ? `${files[path]}\n` : null)),
})

const mac = (level: number) => `hw.memsize: 17179869184
kern.memorystatus_vm_pressure_level: ${level}
Mach Virtual Memory Statistics: (page size of 16384 bytes)
Pages free:                                6120.
Pages wired down:                        148233.
Pages purgeable:                           9021.
Anonymous pages:                         418168.
Pages occupied by compressor:            198450.
`

describe('the host', () => {
  test('this machine is measured', async ({ installation }) => {
    const { totalBytes, availableBytes } = await readHostMemory(installation.local)
    expect(availableBytes).toBeGreaterThan(0)
    expect(availableBytes).toBeLessThan(totalBytes)
  })

  test("an ancestor's v2 limit applies, less its file cache", async ({ installation }) => {
    const host = linuxWith(installation.local, {
      '/proc/meminfo': MEMINFO,
      '/proc/self/cgroup': '0::/user.slice/app.scope',
      '/sys/fs/cgroup/user.slice/app.scope/memory.max': 'max',
      '/sys/fs/cgroup/user.slice/memory.max': 2000 * MIB,
      '/sys/fs/cgroup/user.slice/memory.high': 1000 * MIB,
      '/sys/fs/cgroup/user.slice/memory.current': 990 * MIB,
      '/sys/fs/cgroup/user.slice/memory.stat': `anon 1\ninactive_file ${50 * MIB}\nactive_file ${10 * MIB}`,
    })
    expect(await readHostMemory(host)).toEqual({
      totalBytes: 1000 * MIB,
      availableBytes: 70 * MIB,
      pressure: 'warning',
    })
  })

  test("a hybrid container's v1 limit is at the root of the mount", async ({ installation }) => {
    const host = linuxWith(installation.local, {
      '/proc/meminfo': MEMINFO,
      '/proc/self/cgroup': '4:memory:/docker/abc\n0::/',
      '/sys/fs/cgroup/memory/memory.limit_in_bytes': 100 * MIB,
      '/sys/fs/cgroup/memory/memory.usage_in_bytes': 98 * MIB,
      '/sys/fs/cgroup/memory/memory.stat': `inactive_file ${90 * MIB}\ntotal_inactive_file ${MIB}`,
    })
    expect(await readHostMemory(host)).toMatchObject({ availableBytes: 3 * MIB, pressure: 'critical' })
  })

  test('what cannot be measured rejects', async ({ installation }) => {
    await expect(readHostMemory(linuxWith(installation.local, {}))).rejects.toThrow('MemTotal')
    expect(() => parseMacMemory('')).toThrow('could not be measured')
    expect(() => parseMacMemory(mac(3))).toThrow('could not be measured')
  })

  test.for([
    [50, 99, 'normal'],
    [15, 0, 'normal'],
    [15, 30, 'warning'],
    [9, 0, 'warning'],
    [9, 30, 'critical'],
    [4, 0, 'critical'],
  ] as const)('%i percent left and %i percent stalled is %s', ([availableBytes, stalled, pressure]) => {
    const stalls = parseStalls(`some avg10=${stalled}.00 avg60=0.00\nfull avg10=${stalled}.00 avg60=0.00`)
    expect(decidePressure({ totalBytes: 100, availableBytes }, stalls)).toBe(pressure)
  })

  test("a Mac's pressure is its kernel's, however few pages are free", () => {
    expect([1, 2, 4].map((level) => parseMacMemory(mac(level)).pressure)).toEqual([
      'normal',
      'warning',
      'critical',
    ])
    expect(parseMacMemory(mac(1)).availableBytes).toBe(2 ** 34 - 755_830 * 16_384)
  })
})

describe('processes', () => {
  test('one that has gone is left out', async ({ installation }) => {
    const gone = Number((await installation.local.run(['sh', '-c', 'echo $$'])).stdout)
    const measured = await measureProcesses(installation.local, [process.pid, gone, process.pid])
    expect([...measured.keys()]).toEqual([process.pid])
    expect(measured.get(process.pid)?.memoryBytes).toBeGreaterThan(10 * MIB)
  })

  test('one that hides its maps is measured by its status', async ({ installation }) => {
    const status = 'VmRSS:\t 900 kB\nRssAnon:\t 500 kB\nRssShmem:\t 0 kB\nVmSwap:\t 100 kB'
    const host = linuxWith(installation.local, { '/proc/0/status': status })
    expect((await measureProcesses(host, [0])).get(0)).toEqual({
      memoryBytes: 614_400,
      rssBytes: 921_600,
      swapBytes: 102_400,
    })
  })

  test('on macOS the footprint is used, and RSS where top has none', () => {
    const top = 'Processes: 3 total\n2026/01/01 10:00:00\n\nPID    MEM\n4821   312M+\n77*    2048K\n9  1G\n'
    expect([...parseMacFootprints(' 4821 1024\n   77 1024\n   78 1024\n', top)]).toEqual([
      [4821, { memoryBytes: 312 * MIB, rssBytes: MIB }],
      [77, { memoryBytes: 2 * MIB, rssBytes: MIB }],
      [78, { memoryBytes: MIB, rssBytes: MIB }],
    ])
  })

  test('rollups add swap to PSS, whatever noise lies between them', () => {
    fc.assert(
      fc.property(fc.integer({ min: 1 }), fc.nat(), fc.nat(), fc.string(), (rss, pss, swap, noise) => {
        const lines = Object.entries({ Rss: rss, Pss: pss, SwapPss: swap }).map(
          ([name, size]) => `${name}_Anon: 1 kB\n${name}:   ${size} kB\n ${noise}\n`,
        )
        expect(parseRollup(lines.join(''))).toEqual({
          memoryBytes: (pss + swap) * 1024,
          rssBytes: rss * 1024,
          swapBytes: swap * 1024,
        })
      }),
    )
  })
})
