import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { describe, expect, onTestFinished } from 'vitest'
import { type Installation, openInstallation } from '../installation'
import { CLI, screenOf, test, testOn, TMUX_VERSIONS } from '../testing/fixtures'
import type { Sandbox } from '../testing/sandbox'
import { BASH, FISH, writeHomeFile, ZSH } from '../testing/shells'
import { startSshd } from '../testing/sshd'
import { createSession, type SessionRequest } from './create'
import { sendInput } from './input'
import { Sessions } from './sessions'
import { splitIntoPieces } from './typing'
import { waitFor } from './wait'

const LONGEST_LINE = process.platform === 'linux' ? 4095 : 1023

async function start(installation: Installation, { home }: Sandbox, request: SessionRequest) {
  const { id } = await createSession(installation, { cwd: home, ...request })
  await waitFor(installation, id, { for: 'input' }, { timeoutMs: 15_000 })
  const path = join(home, 'seen')
  return {
    id,
    send: (text: string) => sendInput(installation, id, text),
    seen: () => (existsSync(path) ? readFileSync(path, 'utf8') : null),
  }
}

const rawReader = (text: string) => ['sh', '-c', `stty raw -echo; head -c ${Buffer.byteLength(text)} >seen`]

describe.each(TMUX_VERSIONS)('on $name', ({ tmuxDir }) => {
  const test = testOn(tmuxDir)

  test.for([
    ['many NULs', 'a\0'.repeat(100_000)],
    ['tabs and line ends', 'a\tb\r\n\tc\nd\r\te\r\nf\t'],
    ['a long line', `${'é'.repeat(10_000)}\r`],
  ])('a raw reader gets %s exactly', async ([, text = ''], { installation, sandbox }) => {
    const { send, seen } = await start(installation, sandbox, { command: rawReader(text) })
    await send(text)
    await expect.poll(() => seen() === text).toBe(true)
    expect(sandbox.tmux('list-buffers')).toBe('')
  })
})

test.for([BASH, ZSH])(
  'tabs reach $name, and a program that one of the lines starts',
  async ({ shell, rcFile, preamble }, { installation, sandbox }) => {
    if (shell !== BASH.shell) writeHomeFile(sandbox, rcFile, preamble)
    sandbox.writeSettings({ shell })
    const { send, seen } = await start(installation, sandbox, {})
    await send("echo 'a\tb' >seen\nhead -n 1 >>seen\n\tc\td\n")
    await expect.poll(seen).toBe('a\tb\n\tc\td\n')
  },
)

test('fish would drop tabs, so only a program that it starts is sent any', async ({
  installation,
  sandbox,
}) => {
  writeHomeFile(sandbox, FISH.rcFile, FISH.preamble)
  sandbox.writeSettings({ shell: FISH.shell })
  const { send, seen } = await start(installation, sandbox, {})
  await expect(send("echo 'a\tb' >seen\r")).rejects.toThrow(/fish drops the tabs.*Nothing was sent/)
  await send('head -n 1 >>seen\n\tc\td\n')
  await expect.poll(seen).toBe('\tc\td\n')
})

test.for([
  ['Python', ['python3', '-q'], "if True:\n\tprint('a\tb', file=open('seen', 'w'), flush=True)\n\n"],
  ['Node', [process.execPath], "if (true) {\n\tfs.writeFileSync('seen', 'a\tb\\n')\n}\r"],
] as const)('tabs reach the REPL of %s', async ([, command, text], { installation, sandbox }) => {
  const { send, seen } = await start(installation, sandbox, { command: [...command] })
  await send(text)
  await expect.poll(seen).toBe('a\tb\n')
})

test('a tab that is sent alone, or ends what is typed, still completes', async ({
  installation,
  sandbox,
}) => {
  writeHomeFile(sandbox, 'unmistakable', 'found\n')
  const { send, seen } = await start(installation, sandbox, {})
  for (const text of ['cat >seen unmis', '\t', ' unmis\t', ' unmis\t\r']) await send(text)
  await expect.poll(seen).toBe('found\n'.repeat(3))
})

test('a line that the terminal would cut short is refused, and one that fits arrives', async ({
  installation,
  sandbox,
}) => {
  const { send, seen } = await start(installation, sandbox, { command: ['sh', '-c', 'cat >seen'] })
  await expect(send(`short\n${'é'.repeat(5000)}\r`)).rejects.toThrow(
    new RegExp(`10000 bytes.*at most ${LONGEST_LINE} bytes.*Nothing was sent`),
  )
  await expect(send('x'.repeat(LONGEST_LINE + 1))).rejects.toThrow('Nothing was sent')
  const fitting = `${'x'.repeat(LONGEST_LINE)}\n`.repeat(3)
  await send(fitting)
  await expect.poll(seen).toBe(fitting)
})

test('a shell takes a long line, but the program that it starts does not', async ({
  installation,
  sandbox,
}) => {
  const { id, send, seen } = await start(installation, sandbox, {})
  const long = 'x'.repeat(10_000)
  await send(`echo ${long} >seen\r`)
  await expect.poll(seen).toBe(`${long}\n`)
  await expect.poll(() => screenOf(sandbox, id)).toMatch(/\n\$$/)
  await expect(send(`cat >seen\n${long}\n`)).rejects.toThrow('Only the first line was sent')
  expect(seen()).toBe('')
})

test('NULs, tabs and long lines fare the same over SSH', async ({ sandbox }) => {
  const sshd = await startSshd(sandbox)
  onTestFinished(() => sshd.stop())
  const installation = openInstallation(CLI, sandbox.env)
  onTestFinished(() => installation.disconnect())
  const { id, send, seen } = await start(installation, sandbox, { host: 'box' })
  const nuls = 'a\0'.repeat(8000)
  await send('cat >seen <<EOF\n\ta\nEOF\n')
  await expect.poll(seen).toBe('\ta\n')
  await send(`read _; stty raw -echo; head -c ${nuls.length} >>seen\r`)
  const waiting = () => waitFor(installation, id, { for: 'input' }, { timeoutMs: 15_000 })
  await waiting()
  await expect(send(nuls)).rejects.toThrow('reads whole lines')
  await send('\r')
  await waiting()
  await send(nuls)
  await expect.poll(() => seen() === `\ta\n${nuls}`).toBe(true)
})

test('pieces hold all of the text, and only finished lines have their tabs kept', () => {
  const anyText = fc.string({ unit: fc.constantFrom('a', 'é', '\t', '\r', '\n', '\r\n', 'long line') })
  fc.assert(
    fc.property(anyText, (text) => {
      const pieces = splitIntoPieces(text, 8)
      expect(pieces.map((piece) => piece.text).join('')).toBe(text)
      for (const piece of pieces) {
        if (piece.hasTabs) expect(piece.text).toMatch(/\t[^]*[\r\n]$/)
        if (piece.text.includes('long line')) expect(piece.dependsOnListener).toBe(true)
      }
    }),
  )
})

test('a line for a prompt that is slow to draw is echoed once, in a new shell and in a woken one', async ({
  installation,
  sandbox,
}) => {
  sandbox.writeSettings({ shell: 'zsh' })
  writeHomeFile(sandbox, '.zshrc', `setopt promptsubst; PROMPT='$(sleep 0.2)> '`)
  const sessions = new Sessions(installation)
  const { id } = await sessions.create({})
  await sessions.enterAtPrompt(id, 'echo $((1 + 1))')
  await expect.poll(() => screenOf(sandbox, id)).toMatch(/^> echo.*\n2\n>$/)
  await sessions.reclaim(id, { action: 'sleep', reason: 'test' })
  await sessions.send(id, 'echo $((2 + 2))\r')
  await expect.poll(() => screenOf(sandbox, id)).toMatch(/\n4\n>$/)
  expect(screenOf(sandbox, id).match(/2 \+ 2/g)).toHaveLength(1)
})
