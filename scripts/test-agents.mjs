// Runs the real agent CLIs against a mock model, with no network but loopback. Other arguments go to vitest.
//   npm run test:agents -- -t codex
//   npm run test:agents -- --memory    measures ten agents instead
//   npm run test:agents -- --record    also rewrites src/core/agents/fixtures
import { provideAgentClis } from './setup/agent-clis.mjs'
import { runOffline } from './setup/offline.mjs'
import { packageBin } from './setup/project.mjs'
import { runScript } from './setup/script.mjs'

await runScript(async () => {
  const args = process.argv.slice(2)
  const env = {
    ...process.env,
    TUNDRA_TEST_AGENTS_DIR: await provideAgentClis(),
    TUNDRA_TEST_AGENTS_RECORD: args.includes('--record') ? '1' : '',
    TUNDRA_TEST_AGENTS_FILE: `src/**/${args.includes('--memory') ? 'memory' : '{clis,tasks}'}.real.ts`,
  }
  const vitest = [packageBin('vitest'), 'run', '--config', 'src/core/testing/real-agents/vitest.config.ts']
  return runOffline([...vitest, ...args.filter((arg) => !['--memory', '--record'].includes(arg))], env)
})
