import { createHash } from 'node:crypto'

/** Choices that depend only on the seed. */
export class Chance {
  private drawn = 0

  constructor(private readonly seed: string) {}

  below(limit: number) {
    return (
      createHash('sha256')
        .update(`${this.seed} ${this.drawn++}`)
        .digest()
        .readUInt32BE() % limit
    )
  }

  pick<T>(choices: readonly T[]) {
    return choices[this.below(choices.length)]!
  }

  shuffled<T>(items: readonly T[]) {
    const left = [...items]
    return items.map(() => left.splice(this.below(left.length), 1)[0]!)
  }
}
