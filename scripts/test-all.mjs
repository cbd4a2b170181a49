// Runs every suite, also after one has failed, and ends with how each went.
import { run, stopSignals } from './setup/commands.mjs'
import { runScript, say } from './setup/script.mjs'

const suites = ['test', 'test:package', 'test:agents', 'test:faults', 'test:pressure', 'test:vm']

await runScript(async () => {
  let wasStopped = false
  for (const signal of stopSignals) process.on(signal, () => (wasStopped = true))

  /** @type {string[]} */
  const summary = []
  let passed = 0
  for (const suite of suites) {
    if (wasStopped) {
      summary.push(`${suite}: NOT RUN, because the run was stopped`)
      continue
    }
    say(`running ${suite}`)
    const startedAt = performance.now()
    const code = await run('npm', ['run', '--silent', suite])
    const seconds = Math.round((performance.now() - startedAt) / 1000)
    if (code === 0) passed++
    summary.push(`${suite}: ${code === 0 ? 'passed' : `FAILED with exit code ${code}`}, in ${seconds} s`)
  }

  for (const line of summary) say(line)
  say(`${passed} of ${suites.length} suites passed`)
  return passed === suites.length ? 0 : 1
})
