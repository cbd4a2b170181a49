import { expect } from 'vitest'
import { cliJson } from '../../core/testing/cli'
import { test } from '../../core/testing/fixtures'

const LEAK = 'import time\nheld = []\nwhile len(held) < 150: held.append(b"x" * (2 << 20)); time.sleep(0.05)'

test('a limit holds with no app open, even for a pinned session, and `off` removes it', async ({
  sandbox,
}) => {
  const tundra = (...args: string[]) => cliJson(sandbox, args)
  await tundra('run', '--name', 'leak', '--', 'python3', '-c', `input("go? ")\n${LEAK}`)
  await tundra('pin', 'leak')
  expect(await tundra('limit', 'leak', '40')).toMatchObject({ memoryLimitMiB: 40, paused: false })
  await tundra('send', 'leak', 'yes')
  await expect(tundra('wait', 'leak', '--for', 'exit')).rejects.toThrow(
    /paused, because it reached \d+ MB, over its limit of 40 MB/,
  )

  await tundra('limit', 'leak', 'off')
  await tundra('resume', 'leak')
  expect(await tundra('wait', 'leak', '--for', 'exit')).toMatchObject({ exitCode: 0, memoryLimitMiB: null })
})
