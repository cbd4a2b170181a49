import { expect, onTestFinished } from 'vitest'
import { openInstallation } from '../installation'
import { CLI, test } from '../testing/fixtures'
import { startSshd } from '../testing/sshd'
import { describeSessions } from './describe'
import { Sessions } from './sessions'

test('sessions of several hosts are read in one call, and each gets its own answer', async ({ sandbox }) => {
  const sshd = await startSshd(sandbox)
  onTestFinished(() => sshd.stop())
  const installation = openInstallation(CLI, sandbox.env)
  onTestFinished(() => installation.disconnect())
  const sessions = new Sessions(installation)
  const mixed = [
    await sessions.create({ host: 'box', command: ['sleep', '600'] }),
    await sessions.create({}),
    await sessions.create({ host: 'box' }),
    await sessions.create({ command: ['sh', '-c', 'printf "Go on? "; read answer'] }),
  ]

  await expect
    .poll(async () =>
      (await describeSessions(mixed)).map(({ summary }) => `${summary.host} ${summary.state}`),
    )
    .toEqual(['box running', 'local idle', 'box idle', 'local waiting'])
  await expect
    .poll(async () => [...(await sessions.liveWork(mixed)).values()].map((work) => work?.description))
    .toEqual(['sleep is running', undefined, undefined, 'sh is running'])
})
