import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, vi } from 'vitest'
import { createSession } from '../../core/sessions/create'
import { screenOf, testOn, TMUX_VERSIONS } from '../../core/testing/fixtures'
import { sendText } from '../../core/tmux/input'
import { Connection } from './connection'
import { connect, view } from './testing/viewer'

// It writes in uneven pieces, so that snapshots fall inside characters and escape sequences.
const PRINTER = String.raw`
import itertools, os, random, time
random.seed(1)
for n in itertools.count():
    line = f"\033[3{n % 7 + 1}m{n} 日本語のテキスト 한글 {n}\033[0m\n".encode()
    cut = random.randrange(len(line))
    for piece in (line[:cut], line[cut:]):
        os.write(1, piece)
        time.sleep(0.0003)
`

/** The last line may be unfinished. */
function expectNumberedLines(text: string) {
  const whole = text.split('\n').slice(0, -1)
  const numbers = whole.map((_, at) => parseInt(whole[0]!) + at)
  expect(whole.length).toBeGreaterThan(4)
  expect(whole).toEqual(numbers.map((n) => `${n} 日本語のテキスト 한글 ${n}`))
  return numbers
}

describe.each(TMUX_VERSIONS)('on $name', ({ tmuxDir }) => {
  const test = testOn(tmuxDir)

  test('200 re-attaches to a printing pane lose, double and garble nothing', async ({ installation }) => {
    const session = await createSession(installation, { command: ['python3', '-c', PRINTER] })
    const connection = await connect(installation)

    for (let round = 0; round < 200; round++) {
      const viewer = view(connection, session, { scrollback: 200 })
      const flowing = (snapshots: number) =>
        expect
          .poll(() => viewer.seen.snapshots >= snapshots && viewer.seen.sinceSnapshot > 300, { interval: 2 })
          .toBe(true)
      await flowing(1)
      const firstPicture = await viewer.text()
      // The scrollback follows the screen. This only saves waiting for it.
      const { snapshots } = viewer.seen
      viewer.stream.redraw([])
      await flowing(snapshots + 1)
      viewer.close()

      expectNumberedLines(firstPicture)
      const numbers = expectNumberedLines(await viewer.text())
      const colours = numbers.map((_, row) =>
        viewer.terminal.buffer.active.getLine(row)!.getCell(0)!.getFgColor(),
      )
      expect(colours).toEqual(numbers.map((n) => (n % 7) + 1))
      viewer.terminal.dispose()
    }
  })

  test('after a flood the viewer has each last line once, and did not get every byte', async ({
    installation,
  }) => {
    const session = await createSession(installation, {})
    const viewer = view(await connect(installation), session)
    await session.server.run(
      sendText(session.pane.id, 'seq -f "line %.0f of a flood of many lines" 300000\r'),
    )

    const expected = Array.from({ length: 5000 }, (_, at) => `line ${295_001 + at} of a flood of many lines`)
    await expect
      .poll(async () => (await viewer.rows()).slice(-5001), { interval: 250, timeout: 40_000 })
      .toEqual([...expected, '$'])
    expect(viewer.seen.bytes).toBeLessThan(300_000 * 37)
  })

  test('typing elsewhere without a break does not hide how a flood ended', async ({ installation }) => {
    const session = await createSession(installation, {})
    const viewer = view(await connect(installation), session)
    const typing = setInterval(() => viewer.stream.noteKeyElsewhere(), 20)
    onTestFinished(() => clearInterval(typing))
    await session.server.run(sendText(session.pane.id, 'seq 100000\r'))
    await expect.poll(viewer.text, { timeout: 20_000 }).toMatch(/^100000\n\$$/m)
  })

  test('a viewer that stops reading stalls neither its program nor another terminal', async ({
    installation,
    sandbox,
  }) => {
    const [loud, other] = [await createSession(installation, {}), await createSession(installation, {})]
    const connection = await connect(installation)
    const stuck = view(connection, loud, { acknowledges: false })
    const healthy = view(connection, other)
    await loud.server.run(sendText(loud.pane.id, 'seq 1000000; touch done\r'))
    await other.server.run(sendText(other.pane.id, 'echo $((6*7))\r'))

    await expect.poll(healthy.text).toMatch(/^42$/m)
    await expect.poll(() => existsSync(join(sandbox.home, 'done')), { timeout: 40_000 }).toBe(true)
    expect(stuck.seen.bytes).toBeLessThan(1024 * 1024)
  })

  test('a full-screen program is restored with its modes, and the shell is under it', async ({
    installation,
    sandbox,
  }) => {
    writeFileSync(join(sandbox.home, 'file'), 'first 日本\nsecond\n')
    const session = await createSession(installation, {})
    await session.server.run(
      sendText(session.pane.id, 'seq 100; vim -u NONE -i NONE -c "set mouse=a enc=utf-8" +2 file\r'),
    )
    await expect.poll(() => screenOf(sandbox, session.id)).toContain('second')

    const viewer = view(await connect(installation), session)
    await expect
      .poll(async () => [viewer.seen.snapshots, ...(await viewer.rows()).slice(0, 3)])
      .toEqual([2, 'first 日本', 'second', '~'])
    const { modes, buffer } = viewer.terminal
    expect([buffer.active.type, buffer.active.cursorY, modes.applicationCursorKeysMode]).toEqual([
      'alternate',
      1,
      true,
    ])
    expect(modes.mouseTrackingMode).not.toBe('none')

    await session.server.run(sendText(session.pane.id, ':q\r'))
    await expect
      .poll(async () => (await viewer.rows()).slice(-101))
      .toEqual([...Array.from({ length: 100 }, (_, at) => `${at + 1}`), '$'])
  })

  test('wrapped lines, a pending wrap, line drawing and screen titles match tmux', async ({
    installation,
    sandbox,
  }) => {
    const script = `seq 40; printf '%0250d\\n\\033(0lqk\\033(B\\n%0100d' 1 2; read -s; printf 'next\\033ktitle\\033\\\\ row'; sleep 600`
    const session = await createSession(installation, { command: ['bash', '-c', script] })
    await expect.poll(() => screenOf(sandbox, session.id)).toMatch(/0{99}2$/)
    const viewer = view(await connect(installation), session)
    await expect.poll(() => viewer.seen.snapshots).toBe(2)
    await session.server.run(sendText(session.pane.id, '\r'))

    const zeros = '0'.repeat(100)
    const expected = ['40', zeros, zeros, '1'.padStart(50, '0'), '┌─┐', '2'.padStart(100, '0'), 'next row']
    await expect.poll(async () => (await viewer.rows()).slice(39)).toEqual(expected)
    expect(viewer.terminal.buffer.active.getLine(41)!.isWrapped).toBe(true)
  })

  test('a capture that fails on a living pane is tried again', async ({ installation }) => {
    const session = await createSession(installation, { command: ['cat'] })
    const viewer = view(await connect(installation), session)
    await expect.poll(() => viewer.seen.snapshots).toBe(1)
    viewer.stream.redraw([['capture-pane', '-p', '-t', '%9999']])
    await expect.poll(() => viewer.seen.snapshots).toBe(2)

    await session.server.run(sendText(session.pane.id, 'alive'))
    await expect.poll(viewer.text).toBe('alive')
  })

  test('a client that exits before its attach has returned is connected again', async ({ installation }) => {
    const server = await installation.server('local')
    const attach = server.attach.bind(server)
    vi.spyOn(server, 'attach').mockImplementationOnce(async (listener) => {
      const client = await attach(listener)
      await client.close()
      return client
    })
    const connection = new Connection(async () => server)
    onTestFinished(() => connection.close())
    connection.keepConnected(true)
    await expect.poll(() => [connection.isConnected, server.isAttached]).toEqual([true, true])
  })

  test('control characters in a long text arrive as they are', async ({ installation, sandbox }) => {
    const session = await createSession(installation, {
      command: ['sh', '-c', 'stty raw -echo; echo ready; exec cat >got'],
    })
    await expect.poll(() => screenOf(sandbox, session.id)).toContain('ready')
    const text = `${'x'.repeat(300)}\x1b\x03\x7f`
    await session.server.run(sendText(session.pane.id, text))
    await connect(installation)
    await session.server.run(sendText(session.pane.id, text))
    await expect.poll(() => readFileSync(join(sandbox.home, 'got'), 'utf8')).toBe(text + text)
  })
})
