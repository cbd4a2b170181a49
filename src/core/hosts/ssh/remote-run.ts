import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import PQueue from 'p-queue'
import pTimeout from 'p-timeout'
import type { Host, OutputStream, RunOptions, RunResult } from '../host'
import { cannotEnter, END_GRACE_SECONDS, Run } from '../running'
import { ANSWER_MS, type SshLink } from './link'
import { printing, programLine, quote } from './quoting'
import { explainFailure, spawnExtraShell, SSH_ERROR } from './ssh-command'

/** sshd allows a connection ten sessions unless told otherwise. The rest are left for tmux and other Tundra processes. */
export const MOST_LONG_RUNS = 4
/** Over a link that has gone silent, the host never confirms that a program has ended. */
const END_WAIT_MS = (END_GRACE_SECONDS + 2) * 1000
/** The exit code of the script below when it cannot enter the folder. */
const NO_FOLDER = 97
const KILLED = 137

/** A brief program that hangs would hold up every other call, so its time limit is kept on the host. */
const within = (seconds: number, program: string): string =>
  `exec 4<&0; (exec ${program} <&4 4<&-) & pid=$!
  (sleep ${seconds} && kill -s KILL $pid) >/dev/null 2>&1 & timer=$!
  wait $pid; code=$?; kill $timer; exit $code`

/** Runs on the shell that answers every other call too. */
async function runBriefly(
  link: SshLink,
  argv: string[],
  { input, env, timeoutMs }: RunOptions,
): Promise<RunResult> {
  const seconds = timeoutMs && Math.ceil(timeoutMs / 1000)
  const program = programLine(argv, env)
  const body = seconds ? within(seconds, program) : `exec ${program}`
  const [stdout = Buffer.alloc(0), stderr, code] = await link.run(
    `{ problem=$( ${input === undefined ? '' : `${printing(input)} | `}(${body}) 2>&1 >&3 3>&-); code=$?; } 3>&1
    field; printf %s "$problem"; field; printf $code`,
  )
  const result = { code: Number(String(code)), stdout, stderr: String(stderr) }
  if (seconds && result.code === KILLED) throw new Error(`${argv[0]} did not answer within ${seconds} s`)
  return result
}

/**
 * Prints `startMark` on both streams, runs the program, and ends it if the script's own input closes. That happens when
 * we give the program up, and also when Tundra is killed. sshd makes each session's shell the leader of a new process
 * group, so `-$$` is this program and its children and nothing else. Where it is no group, only the program is ended.
 */
function longScript({ argv, options: { input, env, cwd } }: Run, path: string, startMark: string): string {
  const signal = (name: string): string => `kill -s ${name} -- -$$ || kill -s ${name} $pid`
  return `{
    ${cwd ? `cd ${quote(cwd)} || exit ${NO_FOLDER}` : ''}
    PATH=${quote(path)}; export PATH
    printf ${startMark}; printf ${startMark} >&2
    exec 4<&0
    ${printing(input ?? '')} 2>/dev/null | (exec ${programLine(argv, env)}) 4<&- & pid=$!
    exec >/dev/null 2>&1
    (trap '' TERM; read -r line <&4; ${signal('TERM')}; sleep ${END_GRACE_SECONDS}; ${signal('KILL')}) & guard=$!
    wait $pid; code=$?; kill -s KILL $guard; exit $code
  }\n`
}

/** Runs in an SSH session of its own, so that the heartbeat and other calls go on meanwhile. */
async function runInOwnSession(link: SshLink, run: Run, lost: AbortSignal): Promise<RunResult> {
  const { PATH = '' } = (await link.greeted()).environment
  const startMark = randomUUID()
  const script = longScript(run, PATH, startMark)
  const env = await link.setup.local.environment()
  run.options.signal?.throwIfAborted()
  const ssh = spawnExtraShell(link.setup, env)
  await once(ssh, 'spawn')

  // What comes before the mark is ssh's own complaint, a banner, or the chatter of an rc file.
  const beforeMark: Record<OutputStream, Buffer | null> = { stdout: Buffer.alloc(0), stderr: Buffer.alloc(0) }
  for (const stream of ['stdout', 'stderr'] as const) {
    ssh[stream].on('data', (bytes: Buffer) => {
      const earlier = beforeMark[stream]
      if (!earlier) return run.addOutput(bytes, stream)
      const all = Buffer.concat([earlier, bytes])
      const at = all.indexOf(startMark)
      beforeMark[stream] = at === -1 ? all : null
      if (at !== -1) run.addOutput(all.subarray(at + startMark.length), stream)
    })
  }
  // A write fails only once ssh has gone, and its exit code then says why.
  ssh.stdin.on('error', () => {}).write(script)
  const closed = pTimeout(once(ssh, 'close'), { milliseconds: Infinity, signal: lost })
  try {
    await run.waitFor(closed, ANSWER_MS)
  } catch (error) {
    ssh.stdin.end()
    await pTimeout(Promise.allSettled([closed]), { milliseconds: END_WAIT_MS, message: false })
    throw error
  } finally {
    ssh.kill()
    for (const stream of ssh.stdio) stream?.destroy()
  }

  const code = ssh.exitCode ?? SSH_ERROR
  if (beforeMark.stdout) {
    if (code === NO_FOLDER && run.options.cwd) throw cannotEnter(run.options.cwd)
    throw explainFailure(link.id, { code, stderr: String(beforeMark.stderr ?? ''), couldAsk: false })
  }
  // A program may exit with ssh's own code too. If the link has died, this call finds that out and rejects.
  if (code === SSH_ERROR) await link.run(':')
  lost.throwIfAborted()
  const result = run.result(code)
  // The shell drops these newlines from a brief program's errors, and callers get the same from both.
  return { ...result, stderr: result.stderr.replace(/(?<!\n)\n+$/, '') }
}

/** `Host.run` for a remote host. */
export function remoteRun(link: SshLink): Host['run'] {
  const longRuns = new PQueue({ concurrency: MOST_LONG_RUNS })
  return async (argv, options = {}) => {
    if (options.isBrief) return runBriefly(link, argv, options)
    const run = new Run(argv, options)
    await link.greeted()

    const lost = new AbortController()
    // The queue would reject at once on an abort, before the program has ended. So it is told only while the run waits.
    const waiting = new AbortController()
    const stopWaiting = (): void => waiting.abort(options.signal?.reason)
    const onClosed = (reason: Error): void => lost.abort(reason)
    options.signal?.addEventListener('abort', stopWaiting)
    link.once('closed', onClosed)
    function start(): Promise<RunResult> {
      options.signal?.removeEventListener('abort', stopWaiting)
      lost.signal.throwIfAborted()
      return runInOwnSession(link, run, lost.signal)
    }
    try {
      options.signal?.throwIfAborted()
      return await longRuns.add(start, { signal: waiting.signal })
    } finally {
      options.signal?.removeEventListener('abort', stopWaiting)
      link.off('closed', onClosed)
    }
  }
}
