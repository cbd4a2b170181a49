import type { Command } from 'commander'
import { spawnSync } from 'node:child_process'
import { findSession } from '../../core/sessions/find'
import { makeLive } from '../../core/sessions/input'
import { withSession } from '../../core/sessions/load'
import { requireRecord } from '../../core/sessions/record'
import { type Context, logIn } from '../context'

export function addAttach(program: Command, context: Context): void {
  program
    .command('attach')
    .description('use a session from this terminal; Ctrl-B then D leaves it running')
    .argument('<session>', 'an id, a name or a pid')
    .action(async (reference: string) => {
      const installation = context.installation()
      const id = await findSession(installation, reference)
      if (!process.stdin.isTTY) throw new Error('attach needs a terminal. In a script, use send and read.')
      if (id === process.env.TUNDRA_SESSION)
        throw new Error('A session cannot be attached from inside itself')
      await logIn(context, requireRecord(installation, id).host)
      const { server } = await withSession(installation, id, (session) => makeLive(installation, session))
      const [client = '', ...args] = await server.host.inTerminal(
        await server.attachArgv('attach', '-t', `=${id}`),
      )
      const env = { ...(await installation.local.environment()), TERM: process.env.TERM }
      const { status, error } = spawnSync(client, args, { env, stdio: 'inherit' })
      if (error) throw error
      process.exitCode = status ?? 1
    })
}
