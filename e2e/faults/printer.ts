import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { eventually } from './eventually'
import type { MortalApp } from './mortal-app'
import { problemsIn, type Run } from './numbered-lines'

/** More than a disk's block holds. */
const BURST_LINES = 180

// It counts in a file before it prints, so the test knows what was printed without asking the product.
// The count has a fixed width, or a reader could join the end of 100 to 99.
const SCRIPT = `
$| = 1; $SIG{USR1} = sub { $hurried += ${BURST_LINES} }; open COUNT, ">", "count-$$";
for ($n = 1; ; $n++) {
  sysseek COUNT, 0, 0; syswrite COUNT, sprintf "%9d", $n; print "<$$:$n> is a numbered line\\n";
  select undef, undef, undef, $hurried && $hurried-- ? 0.0005 : 0.08;
}`

/** A session that prints numbered lines, and is started again whenever a fault ends it. */
export class Printer {
  private readonly runs: (Run & { firstLine: number })[] = []

  constructor(
    private readonly app: MortalApp,
    readonly id: string,
  ) {}

  static async start(app: MortalApp, name: string) {
    const { id, pid } = await app.cli('run', '--name', name, '--wait', '0', '--', 'perl', '-e', SCRIPT)
    const printer = new Printer(app, id)
    await printer.follow(pid, 0)
    return printer
  }

  private get run() {
    return this.runs.at(-1)!
  }

  private async follow(pid: number, firstLine: number) {
    this.runs.push({ pid, firstLine, printed: 0, excused: [] })
    await eventually(() => assert.ok(this.count() > 0))
  }

  get pid() {
    return this.run.pid
  }

  count() {
    return Number(readFileSync(join(this.app.sandbox.home, `count-${this.pid}`), 'utf8'))
  }

  /** What tmux had not passed on when it died is gone with it, so the run ends where it was last checked. */
  async startAgain() {
    const { totalLines } = await this.page(0, 1)
    await this.app.page.evaluate((id) => window.tundra.sessions.startAgain(id, null), this.id)
    await this.follow((await this.app.terminal(this.id).session()).pid!, Math.max(0, totalLines - 1))
  }

  async burst() {
    const goal = this.count() + BURST_LINES
    process.kill(this.pid, 'SIGUSR1')
    await eventually(() => assert.ok(this.count() >= goal, `Printer ${this.pid} is blocked`))
  }

  /** Lets the log lack what was printed since it was last checked. */
  excuseUnchecked() {
    this.run.excused.push({ from: this.run.printed + 1, to: this.count() })
  }

  /** Lets the log lack any line so far of the run before this one, or of this one. */
  excuseRun(which: 'previous' | 'current') {
    if (which === 'previous') return void this.runs.at(-2)!.excused.push({ from: 1, to: Infinity })
    // An escape sequence that the cut leaves open takes in the start of the next line.
    this.run.excused.push({ from: 1, to: this.count() + 1 })
    this.run.wasCut = true
  }

  private page(firstLine: number, length: number) {
    const request = [this.id, firstLine, length] as const
    return this.app.page.evaluate((args) => window.tundra.output.readLines(...args), request)
  }

  /** The output of this run and the one before. */
  async recentLines() {
    return (await this.page(this.runs.slice(-2)[0]!.firstLine, 10_000)).lines
  }

  /** It prints on, and its log holds a line that was printed after this call. */
  async check() {
    const printed = this.count() + 1
    await eventually(() => assert.ok(this.count() >= printed, `Printer ${this.pid} has ended or is blocked`))
    this.run.printed = printed
    await eventually(async () => this.expectWhole(await this.recentLines(), this.runs.slice(-2)))
  }

  /** Every run so far, as the CLI reads it. */
  async checkWholeLog() {
    const lines: string[] = []
    for (let from = ['--offset', '-100000000']; ;) {
      const page = await this.app.cli('read', this.id, ...from, '--length', '100000000')
      // A page that was cut short may end inside a line.
      lines.push(...(page.firstLine < lines.length ? [lines.pop() + page.lines.shift()] : []), ...page.lines)
      if (!page.truncated) return this.expectWhole(lines, this.runs)
      from = ['--since', page.snapshot]
    }
  }

  private expectWhole(lines: string[], runs: Run[]) {
    assert.deepEqual(runs.flatMap((run) => problemsIn(lines, run)).slice(0, 5), [])
  }
}
