import { execFileSync } from 'node:child_process'
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { hostname } from 'node:os'
import { dirname, join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { type Installation, openInstallation } from '../../core/installation'
import { CLI, test } from '../../core/testing/fixtures'
import { startSshd } from '../../core/testing/sshd'
import { MAX_ATTACHMENT_BYTES, type PathGuess } from '../../shared/bridge/links'
import { installStandIns, writeFiles } from '../testing/stand-in-editors'
import { connectClient, startService } from '../testing/test-client'
import { KEPT_MS, safeName } from './attachments'
import { possiblePaths, WINDOW_EDITORS } from './editors'

async function openTerminal(installation: Installation, request: { cwd?: string; host?: string } = {}) {
  const { tundra, line } = connectClient(await startService(installation))
  return { tundra, line, id: (await tundra.sessions.create({ ...request, placed: true })).id }
}

test('paths are found from the terminal’s folder, and git’s from the top of the repository', async ({
  installation,
  sandbox: { home },
}) => {
  writeFiles(home, ['repo/.git', 'repo/top.rs', 'repo/src/a.rs', 'repo/sub/src/a.rs', 'repo/lib/b.rs'])
  execFileSync('mkfifo', [join(home, 'repo/sub/pipe')])
  const { tundra, id } = await openTerminal(installation, { cwd: 'repo/sub' })
  const find = async (guess: PathGuess) =>
    (await tundra.links.find(id, [{ path: 'missing' }, guess]))?.path.slice(home.length)

  expect(await find({ path: 'src/a.rs' })).toBe('/repo/sub/src/a.rs')
  expect(await find({ path: 'src/a.rs', isFromGit: true })).toBe('/repo/src/a.rs')
  expect(await find({ path: 'lib/b.rs' })).toBe('/repo/lib/b.rs')
  expect(await find({ path: '~/repo' })).toBe('/repo')
  expect(await find({ path: `${home}/repo`, machine: hostname() })).toBe('/repo')
  for (const guess of [{ path: 'top.rs' }, { path: 'pipe' }, { path: home, machine: 'another-machine' }])
    expect(await find(guess)).toBeUndefined()
})

test('each editor gets the path as one argument, and the file is never run', async ({
  installation,
  sandbox,
}) => {
  const { home } = sandbox
  const name = `--x "it's" $(touch pwned) \`touch pwned\`;.sh`
  const path = join(home, name)
  writeFiles(home, [name])
  const { calls, bin } = installStandIns(home, ['code', 'cursor', 'zed', 'idea', 'pycharm', 'hx'])
  appendFileSync(join(home, '.bash_profile'), `export EDITOR='cursor --wait'\n`)
  const { tundra, id } = await openTerminal(installation)
  async function openWith(editor: string, editorPath: string | null = null) {
    await tundra.settings.set('editor', editor)
    await tundra.settings.set('editorPath', editorPath)
    const count = calls().length
    expect(await tundra.links.edit(id, { path, line: 12, column: 5 })).toBeNull()
    await expect.poll(calls).toHaveLength(count + 1)
    return calls().at(-1)
  }

  expect(await openWith('auto')).toEqual(['cursor', '--goto', `${path}:12:5`])
  expect(await openWith('vscode')).toEqual(['code', '--goto', `${path}:12:5`])
  expect(await openWith('zed')).toEqual(['zed', `${path}:12:5`])
  expect(await openWith('jetbrains')).toEqual(['idea', '--line', '12', '--column', '5', path])
  expect(await openWith('auto', 'pycharm')).toEqual(['pycharm', '--line', '12', '--column', '5', path])
  await expect(openWith('auto', '~/nothing')).rejects.toThrow('~/nothing was not found')
  await expect(openWith('auto', 'hx')).rejects.toThrow('does not know how to open a line with hx')
  writeFileSync(join(bin, 'zed'), '#!/bin/sh\nexit 3\n')
  await expect(openWith('zed')).rejects.toThrow('zed exited with code 3')
  await expect(tundra.links.edit(id, { path: name })).rejects.toThrow('must start with /')
  await expect(tundra.links.edit(id, { path: `${path}x` })).rejects.toThrow('There is no file or folder')
  expect(existsSync(join(home, 'pwned'))).toBe(false)
})

test('a remote file opens in that host’s editor, which is never the system’s opener', async ({ sandbox }) => {
  const sshd = await startSshd(sandbox)
  onTestFinished(() => sshd.stop())
  installStandIns(sandbox.home, ['idea'])
  sandbox.writeSettings({ editor: 'jetbrains' })
  const { bin } = installStandIns(sshd.home, ['nvim', 'xdg-open'])
  appendFileSync(join(sshd.home, '.bash_profile'), 'export EDITOR=xdg-open\n')
  writeFiles(sshd.home, ['-a.sh'])
  const { tundra, id } = await openTerminal(openInstallation(CLI, sandbox.env), { host: 'box' })

  const { path } = (await tundra.links.find(id, [{ path: '-a.sh' }]))!
  expect(await tundra.links.edit(id, { path, line: 2 })).toEqual({
    command: [`${bin}/nvim`, '+2', `${sshd.home}/-a.sh`],
    cwd: sshd.home,
  })
})

test('on macOS an editor is also found in its app, and the zed of ZFS is never taken', () => {
  const paths = possiblePaths(WINDOW_EDITORS.zed, ['/usr/sbin', '/bin'], {
    platform: 'darwin',
    home: '/Users/a',
  })
  expect(paths).toEqual(expect.arrayContaining(['/bin/zed', '/Applications/Zed.app/Contents/MacOS/cli']))
  expect(paths).not.toContain('/usr/sbin/zed')
})

test('saved files are private and whole, old ones make room, and a client that leaves takes its part along', async ({
  installation,
  sandbox,
}) => {
  const root = join(sandbox.dataDir, 'attachments')
  const large = [1, 2, 3, 4, 5].map((age) => `${Date.now() - age * 1000}-${MAX_ATTACHMENT_BYTES}-ab`)
  for (const name of [...large, `${Date.now() - KEPT_MS - 1}-0-ab`, 'mine'])
    mkdirSync(join(root, name), { recursive: true })
  const { tundra, line, id } = await openTerminal(installation)

  const upload = await tundra.attachments.begin(id, { name: '../a\n.png', size: 3 })
  await tundra.attachments.append(upload, Uint8Array.of(0, 255))
  await expect(tundra.attachments.finish(upload)).rejects.toThrow('Only 2 of its 3 bytes')
  await tundra.attachments.append(upload, Uint8Array.of(10))
  const path = await tundra.attachments.finish(upload)
  expect([[...readFileSync(path)], statSync(path).mode & 0o777]).toEqual([[0, 255, 10], 0o600])
  const kept = [...large.slice(0, 4), 'mine', dirname(path).slice(root.length + 1)].toSorted()
  expect(readdirSync(root).toSorted()).toEqual(kept)

  await tundra.attachments.begin(id, { name: 'part', size: 3 })
  line.close()
  await expect.poll(() => readdirSync(root).toSorted()).toEqual(kept)
  expect(['..', `${'長'.repeat(200)}.png`].map(safeName)).toEqual(['file', `${'長'.repeat(48)}.png`])
})
