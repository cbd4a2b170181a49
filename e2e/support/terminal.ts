import { expect } from '@playwright/test'
import type { App } from './app'

/** One terminal, as the user sees and uses it. */
export class Terminal {
  constructor(
    private readonly app: App,
    readonly id: string,
  ) {}

  get node() {
    return this.app.page.locator(`[role=group][data-session-id="${this.id}"]`)
  }

  async box() {
    return (await this.node.boundingBox())!
  }

  /** The rows that xterm shows. */
  async rows() {
    const rows = await this.node.locator('.xterm-rows > div').allTextContents()
    return rows.map((row) => row.replaceAll('\u00a0', ' ').trimEnd())
  }

  async text() {
    return (await this.rows()).join('\n').trimEnd()
  }

  expectText(pattern: RegExp | string) {
    return expect
      .poll(() => this.text())
      .toMatch(typeof pattern === 'string' ? new RegExp(pattern.replace(/[^\w\s]/g, '\\$&')) : pattern)
  }

  expectState(state: string, timeout?: number) {
    return expect(this.node).toHaveAttribute('data-state', state, { timeout })
  }

  focus() {
    return this.node.locator('.terminal-name').click()
  }

  /** Types a line into whichever terminal has the keyboard. */
  async run(line: string) {
    await this.app.page.keyboard.insertText(line)
    await this.app.page.keyboard.press('Enter')
  }

  async session() {
    const sessions = await this.app.page.evaluate(() => window.tundra.sessions.list())
    return sessions.find(({ id }) => id === this.id)!
  }

  /** The middle of a cell, in window coordinates. */
  async cell(column: number, row: number) {
    const screen = (await this.node.locator('.xterm-screen').boundingBox())!
    const { cols, rows } = await this.session()
    return {
      x: screen.x + ((column + 0.5) * screen.width) / cols,
      y: screen.y + ((row + 0.5) * screen.height) / rows,
    }
  }

  /** Every line of xterm's scrollback and screen, read by paging up through it. It must have the keyboard. */
  scrollback() {
    return this.node.evaluate(async (node) => {
      const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))
      const read = () =>
        [...node.querySelectorAll('.xterm-rows > div')].map((row) =>
          row.textContent.replaceAll('\u00a0', ' ').trimEnd(),
        )
      let lines = read()
      for (let page = lines; ;) {
        node
          .querySelector('textarea')!
          .dispatchEvent(new KeyboardEvent('keydown', { keyCode: 33, shiftKey: true }))
        await frame()
        const above = read()
        // A page up keeps one row, and the last one keeps more.
        const moved = above.findIndex(
          (_, at) => above.slice(at).join('\n') === page.slice(0, page.length - at).join('\n'),
        )
        if (moved === 0) return lines
        if (moved < 0) throw new Error('Two pages of the scrollback do not join')
        lines = [...above.slice(0, moved), ...lines]
        page = above
      }
    })
  }
}
