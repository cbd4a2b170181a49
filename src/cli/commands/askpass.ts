import type { Command } from 'commander'
import { relayQuestion } from '../../core/hosts/ssh/askpass'

/** ssh runs this to put a question to the user of the app. */
export function addAskpass(program: Command): void {
  program
    .command('askpass', { hidden: true })
    .argument('<prompt>')
    .action(async (prompt: string) => {
      const { TUNDRA_ASKPASS, SSH_ASKPASS_PROMPT = '' } = process.env
      if (!TUNDRA_ASKPASS) throw new Error('askpass is run by ssh, for the app')
      const answer = await relayQuestion(TUNDRA_ASKPASS, prompt, SSH_ASKPASS_PROMPT)
      if (answer) process.stdout.write(answer)
      else process.exitCode = 1
    })
}
