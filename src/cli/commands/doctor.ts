import { join } from 'node:path'
import type { Command } from 'commander'
import type { Installation } from '../../core/installation'
import { whyNoPaging, whyNoScopes } from '../../core/memory/paging'
import { isLive } from '../../core/model/session'
import { readScopes } from '../../core/processes/marks'
import { poll } from '../../core/scheduling/poll'
import { appPid, watcherPid } from '../../core/service/lock'
import { askService, type Role } from '../../core/service/socket'
import type { Sessions } from '../../core/sessions/sessions'
import { loadSettings, settingsPath } from '../../core/storage/settings-file'
import { messageOf } from '../../shared/errors'
import { LOCAL_HOST } from '../../shared/session'
import { reportingCommand } from '../arguments'
import type { Context } from '../context'
import { print, table } from '../print'

const HANDOVER_MS = 5000
const WATCHERS: Record<Role, string> = { app: 'the app', serve: 'tundra serve', watcher: 'the watcher' }

/** Each gives what it found, or throws what is wrong. */
const CHECKS: Record<string, (installation: Installation, sessions: Sessions) => Promise<string>> = {
  async tmux(installation, sessions) {
    const servers = await installation.servers(LOCAL_HOST)
    const choice = await servers.choice()
    if (choice?.settingProblem) throw new Error(choice.settingProblem)
    await sessions.onHost(LOCAL_HOST)
    return `${choice?.version}`
  },
  async 'tmux servers'(installation, sessions) {
    const servers = await installation.servers(LOCAL_HOST)
    const running: string[] = []
    for (const server of await sessions.serversInUse(LOCAL_HOST)) {
      const match = await server.clients.search()
      if (match?.problem) throw new Error(match.problem)
      const choice = await servers.choice()
      const role =
        server.version === choice?.version ? `new terminals (${choice?.source})` : 'earlier terminals'
      if (match) running.push(`${match.serverVersion} for ${role}, on ${server.socket}`)
    }
    return running.join('; ') || 'none is running'
  },
  async watching(installation) {
    const { dataDir } = installation
    const holders = (): Promise<(number | null)[]> =>
      Promise.all([appPid(installation), watcherPid(installation)])
    // In the middle of a handover, a process has the lock a moment before it has the socket.
    const status = await poll(
      async () =>
        (await askService(dataDir, 'status')) ?? ((await holders()).some(Boolean) ? null : 'nobody'),
      HANDOVER_MS,
    )
    if (status && status !== 'nobody')
      return `${WATCHERS[status.role] ?? status.role} (pid ${status.pid}, Tundra ${status.version})`
    const [app, watcher] = status ? [] : await holders()
    if (app) return `the app (pid ${app}), which is starting or of an earlier release`
    if (watcher) throw new Error(`The watcher (pid ${watcher}) does not answer. Opening the app replaces it.`)
    return 'nobody, so no memory is reclaimed. Open the app, or run tundra serve.'
  },
  // These two are no failures: most systems have only some of what they need, and Tundra works without.
  async containment({ local }, sessions) {
    const problem = await whyNoScopes(local)
    if (problem) return `new sessions get no cgroups of their own. ${problem}`
    const awake = (await sessions.onHost(LOCAL_HOST)).sessions.filter(isLive).map(({ id }) => id)
    const without = awake.length - (await readScopes(local, awake)).size
    if (without === 0) return 'each session has its own cgroup'
    return (
      `${without} of ${awake.length} awake sessions have no cgroup of their own, and cannot be paged out. ` +
      'They, or their tmux server, were started by an earlier release, by a system service or under a memory limit.'
    )
  },
  async 'paging out'(installation) {
    const problem = await whyNoPaging(installation.local)
    if (problem) return `not possible. ${problem}`
    const idle = installation.settings().pageOutIdleMinutes
    return idle === null ? 'turned off' : `after ${idle} min off screen and quiet`
  },
  async shell(installation) {
    const shell = installation.settings().shell ?? (await installation.local.info()).shell
    const { code } = await installation.local.run([shell, '-c', 'exit 0'])
    if (code !== 0) throw new Error(`${shell} cannot be run. Set SHELL, or "shell" in settings.json.`)
    return shell
  },
  async locale({ local }) {
    const { LC_ALL, LC_CTYPE, LANG } = await local.environment()
    const name = LC_ALL || LC_CTYPE || LANG
    // A locale that is named but not installed leaves programs counting bytes.
    const { stdout } = await local.run(['wc', '-m'], { input: 'é' })
    if (Number(stdout.toString()) !== 1)
      throw new Error(`${name} is not an installed UTF-8 locale. Set LANG to one.`)
    return `${name}`
  },
  async 'data dir'({ local, dataDir }) {
    const probe = join(dataDir, `doctor-${process.pid}`)
    await local.writeFile(probe, 'probe')
    await local.remove([probe])
    return dataDir
  },
  async settings({ dataDir }) {
    const { problems } = loadSettings(dataDir)
    if (problems.length > 0) throw new Error(`${settingsPath(dataDir)}: ${problems.join(' ')}`)
    return settingsPath(dataDir)
  },
}

export function addDoctor(program: Command, context: Context): void {
  reportingCommand(
    program,
    'doctor',
    'check tmux, the shell, the locale, the data dir and the settings, and say who is watching',
  ).action(async (_options: unknown, command: Command) => {
    const checks = await Promise.all(
      Object.entries(CHECKS).map(async ([name, check]) => {
        try {
          return { name, ok: true, detail: await check(context.installation(), context.sessions()) }
        } catch (error) {
          return { name, ok: false, detail: messageOf(error) }
        }
      }),
    )
    const failed = checks.filter(({ ok }) => !ok).map(({ name }) => name)
    const rows = checks.map(({ name, ok, detail }) => [ok ? 'ok' : 'FAILED', name, detail])
    print(command, { ok: failed.length === 0, checks }, table(rows))
    if (failed.length > 0) throw new Error(`These checks failed: ${failed.join(', ')}`)
  })
}
