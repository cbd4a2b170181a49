// Who may reach the server at all. Every request and every socket passes `isAdmitted` before anything else is done.
import type { IncomingMessage } from 'node:http'

const LOOPBACK = /^(127\.0\.0\.1|localhost)(:\d+)?$/

/** The addresses that pages may come from, the listed ones first. Anything but loopback has to come through HTTPS. */
export function allowedOrigins(port: number, listed: string[]): URL[] {
  return [...listed, `127.0.0.1:${port}`, `localhost:${port}`].map(
    (name) => new URL(`${LOOPBACK.test(name.toLowerCase()) ? 'http' : 'https'}://${name}`),
  )
}

/**
 * `Host` is checked against the list, and not against `Origin`: after DNS rebinding, both name the other site. A browser
 * leaves `Origin` out when it opens a page, and never for a socket.
 */
export function isAdmitted(
  { headers: { host, origin } }: IncomingMessage,
  allowed: URL[],
  isSocket: boolean,
): boolean {
  if (!allowed.some((url) => url.host === host?.toLowerCase())) return false
  return origin === undefined ? !isSocket : allowed.some((url) => url.origin === origin)
}
