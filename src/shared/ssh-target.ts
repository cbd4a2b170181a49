export interface SshTarget {
  /** `host` or `user@host`. It never starts with a dash. */
  destination: string
  port: number | null
}

/** ssh pastes both names into a ProxyCommand, so neither may hold anything that a shell would interpret. */
const TARGET = /^(\w[\w.@+-]*@)?(?:(\w[\w.+-]*)|\[([\da-f]*:[\da-f:.]+(?:%\w+)?)\])(?::(\d{1,5}))?$/i

/** Reads `[user@]host[:port]`, with an IPv6 address in brackets. `null` for anything else. */
export function parseTarget(text: string): SshTarget | null {
  const [, user = '', name, address, digits] = TARGET.exec(text) ?? []
  const [host, port] = [name ?? address, digits ? Number(digits) : null]
  if (!host || text.length > 255 || (port !== null && (port < 1 || port > 65_535))) return null
  return { destination: user + host, port }
}

export function requireTarget(text: string): SshTarget {
  const target = parseTarget(text)
  if (target) return target
  throw new Error(
    `${JSON.stringify(text)} is not a host. Give a name from your SSH config, or user@host:port.`,
  )
}
