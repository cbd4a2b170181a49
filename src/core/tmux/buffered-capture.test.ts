import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect } from 'vitest'
import { createSession } from '../sessions/create'
import { screenOf, testOn, TMUX_VERSIONS } from '../testing/fixtures'
import { captureCommands } from './snapshot'

describe.each(TMUX_VERSIONS)('on $name', ({ tmuxDir }) => {
  testOn(tmuxDir)(
    'a capture through a buffer is the same as a printed one',
    async ({ installation, sandbox }) => {
      const line = `\\033 \\\\ \\n $HOME \${x} "q" \t日本 🙂 e\u0301 \x1b[31mred\x1b[0m \x1b(0lqk\x1b(B %end 1 2 3\n\n`
      const file = join(sandbox.home, 'text')
      writeFileSync(file, `${line.repeat(40)}${'wrapped '.repeat(40)}\nlast`)
      const { id, pane, server } = await createSession(installation, { command: ['cat', file, '-'] })
      await expect.poll(() => screenOf(sandbox, id)).toMatch(/last$/)
      const captures = [0, 5000].flatMap((lines) => captureCommands(pane.id, lines))
      // Until it is attached, the server runs them as they are.
      const printed = await server.run(captures)
      const client = await server.attach({ output() {}, notification() {}, closed() {} })

      expect(await client.run(captures)).toEqual(printed)
      expect(sandbox.tmux('list-buffers')).toBe('')
      await client.close()
    },
  )
})
