// These run on another system's files. The real thing is in e2e/vm.
import fc from 'fast-check'
import { expect } from 'vitest'
import type { Host } from '../hosts/host'
import { markIn } from '../processes/marks'
import { test } from '../testing/fixtures'
import { pageOut, parseSwap, whyNoPaging } from './paging'

const MIB = 2 ** 20
const MANAGER = '/sys/fs/cgroup/user.slice/user-1000.slice/user@1000.service'
const meminfo = (totalKb: number, freeKb: number) => `SwapTotal: ${totalKb} kB\nSwapFree: ${freeKb} kB\n`
const mmStat = (bytes: number) => `  99999999  1234 ${bytes}        0 ${bytes}  0  0  0  0\n`

type Files = Record<string, string | undefined>
const FEDORA: Files = {
  '/proc/self/status': 'Uid:\t1000\t1000\t1000\t1000\n',
  '/proc/meminfo': meminfo(8_000_000, 8_000_000),
  '/proc/swaps': 'Filename Type Size Used Priority\n/dev/zram0    partition 8000000 0 100\n',
  '/sys/fs/cgroup/cgroup.controllers': 'cpu memory pids\n',
  '/sys/fs/cgroup/memory.reclaim': '',
  [`${MANAGER}/cgroup.controllers`]: 'memory pids\n',
  '/run/user/1000/bus': '',
}

const hostWith = (local: Host, files: () => Files, platform: 'linux' | 'darwin' = 'linux'): Host => ({
  ...local,
  info: async () => ({ ...(await local.info()), platform }),
  readFiles: async (paths) => paths.map((path) => files()[path] ?? null),
  stat: async (paths) =>
    paths.map((path) => (files()[path] === undefined ? null : { kind: 'file', size: 0, modifiedAt: 0 })),
})

test.for<[Files, RegExp]>([
  [{ '/sys/fs/cgroup/cgroup.controllers': undefined }, /cgroup v2.*unified_cgroup_hierarchy=1\.$/],
  [{ [`${MANAGER}/cgroup.controllers`]: undefined }, /No systemd.*enable-linger\.$/],
  [{ [`${MANAGER}/cgroup.controllers`]: 'pids\n' }, /Delegate=memory/],
  [{ '/run/user/1000/bus': undefined }, /dbus-user-session/],
  [{ '/sys/fs/cgroup/memory.reclaim': undefined }, /^It needs Linux 5\.19 or newer\.$/],
  [{ '/proc/meminfo': meminfo(0, 0) }, /^There is no swap\. Turn on zram/],
  [{ '/proc/meminfo': meminfo(8_000_000, 100) }, /^Swap is full/],
  [{ '/proc/meminfo': meminfo(0, 0), '/sys/fs/cgroup/cgroup.controllers': undefined }, /cgroup v2.*no swap/],
])('says what is missing and what would enable it: %j', async ([changes, words], { installation }) => {
  expect(await whyNoPaging(hostWith(installation.local, () => FEDORA))).toBeNull()
  expect(await whyNoPaging(hostWith(installation.local, () => ({ ...FEDORA, ...changes })))).toMatch(words)
})

test('macOS is said to do it by itself', async ({ installation }) => {
  expect(await whyNoPaging(hostWith(installation.local, () => ({}), 'darwin'))).toMatch(/^macOS .* by itself/)
})

test('swap costs nothing on a disk, and what is compressed in zram or zswap', () => {
  const used = meminfo(1024 * 1024, 924 * 1024)
  expect(parseSwap(used, []).cost).toBe(0)
  expect(parseSwap(used, [mmStat(10 * MIB), mmStat(15 * MIB)]).cost).toBe(0.25)
  expect(parseSwap(`${used}Zswap: ${30 * 1024} kB\nZswapped: 99 kB\n`, []).cost).toBe(0.3)
})

test('any text gives a cost between 0 and 1, and noise is no mark', () => {
  const line = fc.tuple(fc.constantFrom('SwapTotal', 'SwapFree', 'Zswap'), fc.nat())
  const lines = fc.array(
    fc.oneof(
      fc.string(),
      line.map(([name, size]) => `${name}: ${size} kB`),
    ),
  )
  fc.assert(
    fc.property(lines, fc.array(fc.oneof(fc.string(), fc.nat().map(mmStat))), (text, stats) => {
      const { cost } = parseSwap(text.join('\n'), stats)
      expect(cost >= 0 && cost <= 1).toBe(true)
      expect(markIn(text.join('\n'))).toBeUndefined()
    }),
  )
})

test('the gain is net of zram, and paging out stops when told to', async ({ installation }) => {
  let anon = 320 * MIB
  const host: Host = {
    ...hostWith(installation.local, () => ({
      ...FEDORA,
      '/scope/memory.stat': `anon ${anon}\ninactive_file ${8 * MIB}\n`,
      '/scope/memory.current': String(anon + 8 * MIB),
      '/sys/block/zram0/mm_stat': mmStat((320 * MIB - anon) / 4),
    })),
    writeKernelFiles: async (_, text) => [(anon -= Number(text)) >= 0],
  }
  expect(await pageOut(host, ['/scope'], () => anon > 256 * MIB)).toBe(48 * MIB)
  expect(await pageOut(host, ['/scope'], () => true)).toBe(192 * MIB)
  expect(await pageOut(host, ['/gone'], () => true)).toBeNull()
})
