// Serves the page's own files, which are the same for everybody and hold nothing of the user's.
import { createReadStream } from 'node:fs'
import { stat } from 'node:fs/promises'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { extname, join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { createGzip } from 'node:zlib'

const FILES: Record<string, string> = {
  '/': 'out/renderer/browser.html',
  '/icon.png': 'assets/icon.png',
}
/** The name of a built file changes with its contents. */
const ASSET = /^\/assets\/\w[\w-]*\.(js|css|svg|woff2|webmanifest)$/

const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.webmanifest': 'application/manifest+json',
  '.woff2': 'font/woff2',
  '.svg': 'image/svg+xml',
  '.png': 'image/png',
}

/** A script on the page could read the token, so none but ours may run, and none may reach anything but the socket. */
function safetyHeaders(allowed: URL[]): Record<string, string> {
  const sockets = allowed.map(({ origin }) => origin.replace('http', 'ws')).join(' ')
  return {
    'content-security-policy': `default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; font-src 'self'; img-src 'self'; manifest-src 'self'; connect-src ${sockets}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'`,
    'cross-origin-opener-policy': 'same-origin',
    'cross-origin-resource-policy': 'same-origin',
    'referrer-policy': 'no-referrer',
    'x-content-type-options': 'nosniff',
  }
}

export async function serveFile(
  appDir: string,
  allowed: URL[],
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const [path = ''] = (request.url ?? '').split('?', 1)
  const isAsset = ASSET.test(path)
  const name = isAsset ? `out/renderer${path}` : Object.hasOwn(FILES, path) && FILES[path]
  const file = name && join(appDir, name)
  if (request.method !== 'GET') return void response.writeHead(405, { allow: 'GET' }).end()
  if (!file || !(await stat(file).catch(() => null))) return void response.writeHead(404).end()
  const type = TYPES[extname(file)]!
  const isZipped = type.startsWith('text/') && /\bgzip\b/.test(request.headers['accept-encoding'] ?? '')
  response.writeHead(200, {
    ...safetyHeaders(allowed),
    'content-type': type,
    'cache-control': isAsset ? 'max-age=31536000, immutable' : 'no-cache',
    vary: 'accept-encoding',
    ...(isZipped && { 'content-encoding': 'gzip' }),
  })
  // This fails only when the browser has stopped reading, or the file has gone in an upgrade, and ends the response.
  await pipeline([createReadStream(file), ...(isZipped ? [createGzip()] : []), response]).catch(() => {})
}
