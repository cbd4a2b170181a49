import { createHash } from 'node:crypto'
import { join } from 'node:path'
import { join as shellJoin, quote } from 'shlex'
import { type HostId, LOCAL_HOST, type TerminalSize } from '../../shared/session'
import type { CustomAgent, Settings } from '../../shared/settings'
import { shellLaunch, shellScripts } from '../activity/shell-integration'
import { agentScripts } from '../agents/adapters'
import { readTask, taskVariables } from '../git/task-records'
import { containSession, sessionMark } from '../hosts/containment'
import type { Environment } from '../hosts/host'
import type { Installation } from '../installation'
import type { LockedId, SessionRecord } from '../model/session'
import { logDir, logScripts, publishLogBudget, startLogCommands } from '../output/log-writer'
import { commandsDir, sessionDir } from '../storage/data-dir'
import { type Command, commandLine } from '../tmux/command'
import { logUnlessAway } from '../tmux/errors'
import { type Pane, paneFormat, parsePanes, resizeCommand } from '../tmux/panes'
import { schemeFor } from '../../shared/schemes'
import { colorCommands } from '../tmux/colors'
import type { TmuxServer } from '../tmux/server'
import { holdCommand, type Inheritance, saveOutline } from './inheritance'
import { readRecord, readRecords } from './record'
import { awaitPid, completeStart, undoStart } from './starting'
import wrapper from './wrapper.sh?raw'

/**
 * Copies the scripts that sessions run into the host's data dir, and returns their folder. Sessions outlive
 * the app's own folder, and each release has its own copy, so an upgrade changes nothing under them.
 */
export async function installRuntime(
  { host, info, incidents }: TmuxServer,
  custom: CustomAgent[] = [],
): Promise<string> {
  const scripts = { 'wrapper.sh': wrapper, ...logScripts, ...shellScripts, ...agentScripts(custom) }
  const fingerprint = createHash('sha256').update(JSON.stringify(scripts)).digest('hex').slice(0, 12)
  const dir = join(info.dataDir, 'runtime', fingerprint)
  const files = Object.entries(scripts).map(([name, text]) => ({ path: join(dir, name), text }))
  const present = await host.stat(files.map(({ path }) => path))
  await Promise.all(
    files.map(async ({ path, text }, at) => {
      if (present[at]?.size === Buffer.byteLength(text)) return
      await host.writeFile(path, text, 0o700)
      const detail = `${path} had the wrong size, and has been written again.`
      if (present[at]) incidents.report({ kind: 'script-damaged', title: 'A script was damaged', detail })
    }),
  )
  return dir
}

/** Points the `tundra` on every local terminal's PATH at this release. */
export async function installCommand({ local, dataDir, cli }: Installation): Promise<void> {
  const path = join(commandsDir(dataDir), 'tundra')
  const text = `#!/bin/sh\nexec ${shellJoin(cli)} "$@"\n`
  const [current] = await local.readFiles([path])
  if (current === text) return
  // A watcher or an MCP server may outlive the app's folder, and must not point back to where that was.
  if (current === null || (await local.stat(cli.slice(-1)))[0]) await local.writeFile(path, text, 0o700)
}

/** The server that a new or woken terminal goes to. */
export async function serverWithRoom(installation: Installation, host: HostId): Promise<TmuxServer> {
  const open = (await readRecords(installation)).filter((record) => record.host === host && !record.ended)
  return (await installation.servers(host)).withRoom(open.length)
}

export interface Launch {
  id: LockedId
  /** `null` for `shell`. */
  command: string[] | null
  shell: string
  cwd: string
  size: TerminalSize
  inheritance: Inheritance
  /** Given when waking, if only as ''. Printed before the command starts, and kept out of the log. */
  replay?: string
  /** What the command reads instead of the terminal. */
  stdin?: string
}

function terminalEnvironment(
  installation: Installation,
  { info }: TmuxServer,
  { id, inheritance }: Launch,
): Environment {
  const taskId = readRecord(installation, id)?.task
  const task = taskId && readTask(installation, taskId)
  const { inherited, given, limits } = inheritance
  const ours = commandsDir(info.dataDir)
  return {
    ...inherited,
    PATH: [ours, ...(inherited.PATH ?? '').split(':').filter((folder) => folder !== ours)].join(':'),
    TERM: 'xterm-256color',
    COLORTERM: 'truecolor',
    TERM_PROGRAM: 'tundra',
    ...(task && taskVariables(task, info.dataDir)),
    ...given,
    TUNDRA_HOME: info.dataDir,
    TUNDRA_SESSION: id,
    TUNDRA_LIMITS: limits,
    TUNDRA_CONTAIN: info.platform === 'linux' ? containSession(sessionMark(info.dataDir, id)) : '',
  }
}

/** tmux overrides some variables whatever `-e` says. The rest stay off the command line, where `ps` shows them. */
function withEnvironment(env: Environment, argv: string[]): string[] {
  const unset = ['TMUX', 'TMUX_PANE', 'TERM_PROGRAM_VERSION'].flatMap((name) => ['-u', name])
  const restored = ['PATH', 'SHELL', 'TERM', 'TERM_PROGRAM'].map((name) => `${name}=${env[name] ?? ''}`)
  const variables = Object.entries(env).flatMap(([name, value]) => ['-e', `${name}=${value}`])
  return [...variables, '--', '/usr/bin/env', ...unset, ...restored, ...argv]
}

/** The shell for a new session. The `shell` setting is a path on this machine. */
export const shellOf = ({ host, info }: TmuxServer, settings: Settings): string =>
  (host.id === LOCAL_HOST && settings.shell) || info.shell

/** tmux drops a tenth of a full history at once, so it needs that much more to always hold the setting. */
const historyLimit = ({ scrollbackLines }: Settings): number => Math.ceil(scrollbackLines / 0.9)

/** The first of these prints the new pane. */
async function paneCommands(
  installation: Installation,
  server: TmuxServer,
  launch: Launch,
  runtime: string,
  settings: Settings,
): Promise<Command[]> {
  const { id, command, cwd, size } = launch
  const env = terminalEnvironment(installation, server, launch)
  const program = command ? { argv: command, env: {} } : shellLaunch(launch.shell, runtime, env)
  // In one line with the creation, the log starts at the first byte. After a replay, the wrapper starts it.
  const startLog = startLogCommands(id, runtime, settings)
  if (launch.replay && startLog.length > 0) {
    const client = shellJoin(await server.argv('source-file', '-'))
    env.TUNDRA_START_LOG = `printf %s ${quote(commandLine(startLog))} | ${client}`
  }
  // The wrapper changes folder, because tmux would expand formats in `-c`.
  const wrapper = ['/bin/sh', join(runtime, 'wrapper.sh'), sessionDir(server.info.dataDir, id), cwd]
  const argv = [...wrapper, command ? 'command' : 'shell', ...program.argv]
  const newSession = ['new-session', '-d', '-P', '-F', paneFormat.text, '-s', id, '-n', id]
  const dimensions = ['-x', String(size.cols), '-y', String(size.rows)]
  return [
    [...newSession, ...dimensions, ...withEnvironment({ ...env, ...program.env }, argv)],
    // This also fixes the size, so that a client attached from outside does not change it.
    resizeCommand(`=${id}:`, size),
    holdCommand(id, launch.inheritance),
    ...(settings.theme === 'system' ? [] : colorCommands(schemeFor(settings.theme, settings))),
    ...(launch.replay ? [] : startLog),
  ]
}

/** Writes what the wrapper reads, and returns the folder of our scripts. */
async function prepareFiles(
  installation: Installation,
  server: TmuxServer,
  launch: Launch,
  settings: Settings,
): Promise<string> {
  const { host } = server
  const dir = sessionDir(server.info.dataDir, launch.id)
  const replayFile = join(dir, 'replay')
  const runtime = installRuntime(server, settings.customAgents)
  const steps = [
    runtime,
    installCommand(installation),
    publishLogBudget(server, settings),
    saveOutline(installation, launch.id, launch.inheritance),
    host.makeFolder(settings.outputLogEnabled ? logDir(dir) : dir),
    launch.replay
      ? host.writeFile(replayFile, launch.replay)
      : host.remove(launch.replay === '' ? [replayFile] : []),
    ...(launch.stdin === undefined ? [] : [host.writeFile(join(dir, 'stdin'), launch.stdin)]),
  ]
  // The cleaning up after a failure must not race the other writes.
  await Promise.all(steps).finally(() => Promise.allSettled(steps))
  return runtime
}

/** A pane that started nothing has usually printed why. */
async function whyNotStarted({ server, id, session }: Pane): Promise<string> {
  const [screen = ''] =
    (await server
      .run([['capture-pane', '-pJ', '-t', id]])
      .catch(logUnlessAway(server.log, 'A failed pane could not be read'))) ?? []
  const cause = screen.split('\n').findLast((line) => /^(tundra|\/usr\/bin\/env|env|\/bin\/sh):/.test(line))
  const dir = sessionDir(server.info.dataDir, session)
  return cause?.trim() ?? `Check that ${dir} can be written and that the disk is not full.`
}

/**
 * Starts a session's pane, its log and its command. The caller has marked its record as `starting`.
 * If anything fails, the session is left as it was before that.
 */
export async function launchPane(
  installation: Installation,
  server: TmuxServer,
  launch: Launch,
): Promise<{ pane: Pane; record: SessionRecord }> {
  const { id, size, cwd } = launch
  const settings = installation.settings()
  try {
    const runtime = await prepareFiles(installation, server, launch, settings)
    const [, created = ''] = await server.create([
      ['set', '-g', 'history-limit', String(historyLimit(settings))],
      ...(await paneCommands(installation, server, launch, runtime, settings)),
    ])
    const pane = parsePanes(server, created)[0]!
    const pid = await awaitPid(server, id)
    if (!pid) throw new Error(`The session did not start. ${await whyNotStarted(pane)}`)
    return { pane: { ...pane, ...size, cwd }, record: await completeStart(installation, id, pid) }
  } catch (error) {
    // What cannot be undone now is settled by the next holder of the lock.
    await undoStart(installation, server, id).catch(installation.log.warn)
    throw error
  }
}
