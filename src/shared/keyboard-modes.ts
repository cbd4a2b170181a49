/** Of the kitty protocol's flags, only the first is offered: it tells apart keys that otherwise send the same. */
const OFFERED_FLAGS = 1
const DEEPEST_STACK = 16

/**
 * What a program has asked of the keyboard, by the kitty protocol or by xterm's modifyOtherKeys. tmux keeps
 * neither, so the viewer follows them in order to encode keys, and the service in order to restore them.
 */
export class KeyboardModes {
  /** Each screen has its own stack of the kitty protocol's flags. Popping the last entry turns them all off. */
  private stacks = { normal: [0], alternate: [0] }
  otherKeysLevel = 0

  kittyFlags(isAlternate: boolean): number {
    return this.stack(isAlternate).at(-1)!
  }

  /** Takes a sequence by its prefix and final letter, such as `>u` for `CSI > 1 u`. */
  apply(name: string, [first = 0, second = 0]: number[], isAlternate: boolean): void {
    const stack = this.stack(isAlternate)
    const [flags, current] = [first & OFFERED_FLAGS, stack.at(-1)!]
    if (name === '>u' && stack.push(flags) > DEEPEST_STACK) stack.splice(1, 1)
    if (name === '<u') stack.splice(-Math.max(first, 1))
    if (stack.length === 0) stack.push(0)
    if (name === '=u')
      stack[stack.length - 1] = second === 2 ? current | flags : second === 3 ? current & ~flags : flags
    if (name === '>m' && (first === 4 || first === 0)) this.otherKeysLevel = Math.min(second, 2)
    if (name === '>n' && first === 4) this.otherKeysLevel = 0
  }

  /** What a program left on the alternate screen must not reach the next one that uses it. */
  leaveAlternateScreen(): void {
    this.stacks.alternate = [0]
  }

  reset(): void {
    this.stacks = { normal: [0], alternate: [0] }
    this.otherKeysLevel = 0
  }

  copyFrom(other: KeyboardModes): void {
    this.stacks = structuredClone(other.stacks)
    this.otherKeysLevel = other.otherKeysLevel
  }

  /** What restores these modes, when it is written while that screen is shown. */
  toSequences(isAlternate: boolean): string {
    const [base, ...pushed] = this.stack(isAlternate)
    const otherKeys = this.otherKeysLevel > 0 && !isAlternate ? `\x1b[>4;${this.otherKeysLevel}m` : ''
    return (base ? `\x1b[=${base}u` : '') + pushed.map((flags) => `\x1b[>${flags}u`).join('') + otherKeys
  }

  private stack(isAlternate: boolean): number[] {
    return this.stacks[isAlternate ? 'alternate' : 'normal']
  }
}
