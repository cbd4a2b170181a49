/** Holds what main has to say until the page is listening, as at launch or during a reload. */
export class Outbox {
  private held: (() => void)[] | null = []

  post(send: () => void): void {
    if (this.held) this.held.push(send)
    else send()
  }

  open(): void {
    const held = this.held ?? []
    this.held = null
    for (const send of held) send()
  }

  close(): void {
    this.held ??= []
  }
}
