import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { dirname } from 'node:path'
import { type HostId } from '../../../shared/session'
import type { SshTarget } from '../../../shared/ssh-target'
import { outsideSessions } from '../containment'
import { type Environment, type Host, HostUnreachableError } from '../host'
import { throughLoginShell } from './quoting'

/** How ssh reaches the user: on this process's terminal, or through the askpass program that `env` names. */
export type Questions = 'terminal' | { env: Environment; cancelled: AbortSignal }

const OPTIONS = [
  'ControlPersist=5m',
  'ConnectTimeout=10',
  'ServerAliveCountMax=3',
  'RemoteCommand=none',
  'LogLevel=ERROR',
]

/** How often each end of a link checks on the other. Either gives up after four checks without an answer. */
export interface LinkTiming {
  /** The host checks for our heartbeat. It must give up first, so that keys stuck in a dead link reach nobody. */
  beatSeconds: number
  /** ssh checks on the host. It takes whole seconds only. */
  keepAliveSeconds: number
}

export interface SshSetup {
  timing: LinkTiming
  local: Host
  target: SshTarget
  controlPath: string
  /** Replaces the user's and the system's SSH config. */
  configFile: string | undefined
}

function sshLine(
  { target, controlPath, configFile, timing }: SshSetup,
  flags: string[],
  options: string[],
): string[] {
  return [
    'ssh',
    ...(configFile ? ['-F', configFile] : []),
    ...(target.port ? ['-p', String(target.port)] : []),
    '-S',
    controlPath.replaceAll('%', '%%'),
    '-e',
    'none',
    ...flags,
    ...[...OPTIONS, `ServerAliveInterval=${timing.keepAliveSeconds}`, ...options].flatMap((option) => [
      '-o',
      option,
    ]),
    '--',
    target.destination,
  ]
}

/** A config that accepts new host keys unasked is overruled. One that refuses them is not. */
async function hostKeyChecking(setup: SshSetup): Promise<string> {
  const { code, stdout, stderr } = await setup.local.run(sshLine(setup, ['-G'], []))
  if (code === 127) throw new HostUnreachableError('ssh was not found. Install the OpenSSH client.', true)
  if (code !== 0) throw new HostUnreachableError(`Correct your SSH config: ${stderr.trim()}`, true)
  return /^stricthostkeychecking (true|yes)$/m.test(stdout.toString()) ? 'yes' : 'ask'
}

/** Starts `sh` on the host, over the master connection, which it opens if there is none. */
export async function spawnShell(
  setup: SshSetup,
  questions: Questions | undefined,
): Promise<ChildProcessWithoutNullStreams> {
  await setup.local.makeFolder(dirname(setup.controlPath))
  const line = sshLine(
    setup,
    ['-T'],
    [
      'ControlMaster=auto',
      `StrictHostKeyChecking=${await hostKeyChecking(setup)}`,
      ...(questions ? [] : ['BatchMode=yes']),
    ],
  )
  // BatchMode does not reach a jump host's ssh. With no terminal and no askpass, that cannot ask either.
  const asking = typeof questions === 'object' ? questions.env : { SSH_ASKPASS_REQUIRE: 'never' }
  const env = { ...(await setup.local.environment()), ...asking }
  // The master and its proxy serve all our processes, so they must not end with a session whose command opened them.
  const [program, ...args] = outsideSessions('daemon', [...line, 'exec /bin/sh'])
  return spawn(program, args, { env, cwd: '/', detached: questions !== 'terminal' })
}

/** For a session over the master connection that is already open. It never asks the user anything. */
const OVER_MASTER = [
  'ControlMaster=no',
  'BatchMode=yes',
  'StrictHostKeyChecking=yes',
  'ClearAllForwardings=yes',
]

/** Starts one more `sh` on the host, beside the one that `spawnShell` started. */
export function spawnExtraShell(setup: SshSetup, env: Environment): ChildProcessWithoutNullStreams {
  const [ssh = '', ...args] = sshLine(setup, ['-T'], OVER_MASTER)
  return spawn(ssh, [...args, 'exec /bin/sh'], {
    env: { ...env, SSH_ASKPASS_REQUIRE: 'never' },
    cwd: '/',
    detached: true,
  })
}

/** The local command line that runs a script on a terminal of the host, over the master connection. */
export function terminalLine(setup: SshSetup, script: string): string[] {
  return [...sshLine(setup, ['-tt'], OVER_MASTER), throughLoginShell(script)]
}

/** A port of this machine's loopback address that leads to `name:port`, as the host sees it. */
export interface Forward {
  localPort: number
  name: string
  port: number
}

/** Asks the master connection to start or end a forward. Asking twice, or ending one that has gone, does nothing. */
export async function changeForward(
  setup: SshSetup,
  change: 'forward' | 'cancel',
  { localPort, name, port }: Forward,
): Promise<void> {
  // With a config, ssh would also start or end the user's own forwards.
  const flags = ['-O', change, '-L', `127.0.0.1:${localPort}:${name}:${port}`]
  const { code, stderr } = await setup.local.run(sshLine({ ...setup, configFile: '/dev/null' }, flags, []))
  if (code !== 0 && change === 'forward')
    throw new Error(`ssh could not forward port ${port}: ${stderr.trim().split('\n')[0]}`)
}

/** ssh exits with this for its own errors. Any other code is the remote command's. */
export const SSH_ERROR = 255

export interface SshExit {
  code: number | null
  stderr: string
  /** Whether ssh had a way to put a question to the user. */
  couldAsk: boolean
}

/** Says why ssh gave up, and what to do about it. */
export function explainFailure(host: HostId, { code, stderr, couldAsk }: SshExit): HostUnreachableError {
  const lastLine =
    stderr
      .trim()
      .split(/\r?\n/)
      .at(-1)
      ?.replace(/^ssh: |^kex_\w+: (read: )?|\.$|\p{Cc}/gu, '') || 'no answer'
  const forUser = (message: string): HostUnreachableError => new HostUnreachableError(message, true)

  if (/HOST IDENTIFICATION HAS CHANGED|REVOKED HOST KEY/.test(stderr)) {
    const removal = /ssh-keygen -f .*/.exec(stderr)?.[0].trim() ?? 'ssh-keygen -R'
    return forUser(
      `The host key of ${host} has changed, so someone may be intercepting the connection. If its administrator confirms the new key, remove the old one with: ${removal}`,
    )
  }
  if (/Host key verification failed/.test(stderr)) {
    return forUser(
      `The host key of ${host} is not trusted yet. Connect from the app or with ssh, and check its fingerprint.`,
    )
  }
  if (/Permission denied \(|Too many authentication failures/.test(stderr)) {
    return forUser(
      couldAsk
        ? `${host} refused the login (${lastLine}). Check the user name and password, or add your key there with ssh-copy-id.`
        : `${host} refused a login without a password or passphrase. Connect from the app to enter it, or load a key with ssh-add.`,
    )
  }
  if (/Could not resolve hostname/.test(stderr)) {
    return new HostUnreachableError(
      `No host named ${host} was found. Check the spelling, your SSH config and your network or VPN.`,
    )
  }
  if (code !== SSH_ERROR && code !== null) {
    return forUser(`${host} did not start a shell (${lastLine}). The account must be able to run /bin/sh.`)
  }
  return new HostUnreachableError(
    `${host} cannot be reached (${lastLine}). Check that it is on, and your network or VPN.`,
  )
}
