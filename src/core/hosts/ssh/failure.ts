import { type HostId } from '../../../shared/session'
import { HostUnreachableError } from '../host'

/** ssh exits with this for its own errors. Any other code is the remote command's. */
const SSH_ERROR = 255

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
