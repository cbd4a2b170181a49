/** Ends a script with a message for the user and no stack trace. */
export class ScriptFailure extends Error {
  /** @param {string} message */
  constructor(message, exitCode = 1) {
    super(message)
    this.exitCode = exitCode
  }
}

/**
 * Progress goes to stderr, so that stdout belongs to the command being run.
 * @param {string} message
 */
export function say(message) {
  console.error(`tundra: ${message}`)
}

/** @param {() => Promise<number>} main resolves to the exit code */
export async function runScript(main) {
  try {
    process.exitCode = await main()
  } catch (error) {
    if (!(error instanceof ScriptFailure)) throw error
    say(error.message)
    process.exitCode = error.exitCode
  }
}
