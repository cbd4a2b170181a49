import { createHash, randomBytes, randomInt } from 'node:crypto'
import { join } from 'node:path'
import { z } from 'zod'
import type { Installation } from '../../core/installation'
import { coalesce } from '../../core/scheduling/queues'
import type { Format } from '../../core/storage/stored-file'
import { boundedLine } from '../../shared/one-line'

export const CODE_MS = 5 * 60_000
/** After this many wrong codes, from anywhere, every open code is void. A code has 40 bits. */
export const MOST_GUESSES = 10
/** Whatever later listens on the port can read a browser's token, so one that is not in use must run out. */
export const UNUSED_MS = 30 * 24 * 60 * 60_000
const MOST_DEVICES = 100
/** No two of these are easily mistaken for each other. */
const CODE_LETTERS = 'ABCDEFGHJKLMNPQRSTUVWXYZ23456789'

const deviceSchema = z.object({
  id: z.string(),
  name: z.string(),
  readOnly: z.boolean(),
  tokenHash: z.string(),
  pairedAt: z.number(),
  lastSeenAt: z.number(),
})
export type StoredDevice = z.infer<typeof deviceSchema>

const format: Format<{ devices: StoredDevice[] }> = {
  version: 1,
  schema: z.object({ devices: z.array(deviceSchema) }),
}

/** Secrets are compared by their hashes, so the time that a comparison takes says nothing about them. */
const hashOf = (secret: string): string => createHash('sha256').update(secret).digest('hex')
const plainCode = (typed: string): string => typed.toUpperCase().replace(/[\s-]/g, '')

/** The paired devices, and the codes that pair one. Every check is made at once, so parallel tries gain nothing. */
export class Devices {
  private devices: StoredDevice[]
  /** By their hashes. They are never stored, so a code does not outlast its service. */
  private readonly codes = new Map<string, { readOnly: boolean; expiresAt: number }>()
  private wrongGuesses = 0
  readonly save: () => Promise<void>

  constructor({ dataDir, files }: Installation) {
    const path = join(dataDir, 'devices.json')
    this.devices = files.load(path, format).value?.devices ?? []
    this.save = coalesce(() => files.save(path, { devices: this.all() }, format))
  }

  all(): StoredDevice[] {
    return this.devices.filter(({ lastSeenAt }) => Date.now() - lastSeenAt < UNUSED_MS)
  }

  newCode(readOnly: boolean): { code: string; expiresAt: number } {
    if (this.all().length >= MOST_DEVICES)
      throw new Error(`At most ${MOST_DEVICES} devices can be paired. Revoke one first.`)
    for (const [hash, { expiresAt }] of this.codes) if (Date.now() >= expiresAt) this.codes.delete(hash)
    // While an older code is open, its count of guesses has to stand.
    if (this.codes.size === 0) this.wrongGuesses = 0
    const letters = Array.from({ length: 8 }, () => CODE_LETTERS[randomInt(CODE_LETTERS.length)]).join('')
    const expiresAt = Date.now() + CODE_MS
    this.codes.set(hashOf(letters), { readOnly, expiresAt })
    return { code: `${letters.slice(0, 4)}-${letters.slice(4)}`, expiresAt }
  }

  /** Uses the code up. The token is not kept, and the caller saves. */
  redeem(code: string, name: string): { device: StoredDevice; token: string } | null {
    const hash = hashOf(plainCode(code))
    const open = this.codes.get(hash)
    this.codes.delete(hash)
    if (!open || Date.now() >= open.expiresAt) {
      if (++this.wrongGuesses >= MOST_GUESSES) this.codes.clear()
      return null
    }
    const [token, now] = [randomBytes(32).toString('base64url'), Date.now()]
    const device = {
      id: randomBytes(4).toString('hex'),
      name: boundedLine(name, 60) || 'A browser',
      readOnly: open.readOnly,
      tokenHash: hashOf(token),
      pairedAt: now,
      lastSeenAt: now,
    }
    this.devices = [...this.all(), device]
    return { device, token }
  }

  withToken(token: string): StoredDevice | undefined {
    const hash = hashOf(token)
    return this.all().find(({ tokenHash }) => tokenHash === hash)
  }

  /** Its token is void at once. The caller saves. */
  remove(id: string): void {
    if (!this.devices.some((device) => device.id === id)) throw new Error(`No device has the id ${id}`)
    this.devices = this.devices.filter((device) => device.id !== id)
  }
}
