const REPORTS = /^(\x1b\[([IO]|<\d+;\d+;\d+[Mm]|M...))+$/s

/** Focus and mouse reports come from the terminal, not from the user's typing. */
export const isTerminalReport = (input: string): boolean => REPORTS.test(input)
