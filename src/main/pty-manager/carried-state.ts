const SEQUENCE = /\x1b(?:\[([\d;:]*)m|\[\?1004[hl]|\[\d? q|c)/g
const UNFINISHED = /\x1b(\[[\d;:? ]*)?$/
const RESETS_PEN = /^0*(;|$)/
/** A program that never resets its pen still overrides each attribute within this many changes. */
const KEPT_CHANGES = 32
const LONGEST_SEQUENCE = 64

/** Follows what a snapshot cannot read from tmux: the pen (text colours and styles), focus reporting and, on 3.3a, the cursor's shape. */
export class CarriedState {
  private pen: string[] = []
  private modes = new Map<string, string>()
  private unfinished = ''

  watch(bytes: Buffer): void {
    const text = this.unfinished + bytes.toString('latin1')
    this.unfinished = UNFINISHED.exec(text.slice(-LONGEST_SEQUENCE))?.[0] ?? ''
    for (const [sequence, pen] of text.matchAll(SEQUENCE)) {
      if (pen !== undefined)
        this.pen = RESETS_PEN.test(pen) ? [sequence] : [...this.pen.slice(-KEPT_CHANGES), sequence]
      else if (sequence !== '\x1bc') this.modes.set(sequence.endsWith('q') ? 'cursor' : 'focus', sequence)
      else Object.assign(this, { pen: [], modes: new Map() })
    }
  }

  /** Call this when output was skipped. The modes are kept, since they rarely change, but the pen is no longer known. */
  skip(): void {
    this.pen = []
    this.unfinished = ''
  }

  toSequences(): string {
    return [...this.modes.values(), ...this.pen].join('')
  }
}
