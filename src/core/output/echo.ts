import type { Page } from '../../shared/output'

/** What a program prints before each further line that it reads. */
const PROMPT = /^(\S*([>$#%:]|\.\.\.) ?)?$/

/** A line editor draws a tab as spaces or as `^I`, so text with tabs is compared without its blanks. */
const withoutBlanks = (text: string): string => text.replace(/\s|\^I/g, '')

/** `prompt` was on the screen already. A line editor draws it again, or only the last row of a long line. */
function isFirstEcho(line: string, typed: string, prompt: string, cols: number): boolean {
  if (typed.includes('\t'))
    return isFirstEcho(withoutBlanks(line), withoutBlanks(typed), withoutBlanks(prompt), cols)
  if (line === typed.trimEnd() || line === (prompt + typed).trimEnd()) return true
  return prompt.length + typed.length >= cols && line !== '' && typed.trimEnd().endsWith(line)
}

function isLaterEcho(line: string, typed: string, prompt: string): boolean {
  if (typed.includes('\t'))
    return isLaterEcho(withoutBlanks(line), withoutBlanks(typed), withoutBlanks(prompt))
  const text = typed.trimEnd()
  if (!line.endsWith(text)) return false
  const before = line.slice(0, line.length - text.length)
  return before.trimEnd() === prompt.trimEnd() || PROMPT.test(before)
}

/** Takes the terminal's echo of some input out of the page that followed it. */
export function withoutEcho(page: Page, input: string, prompt: string, cols: number): Page {
  const [first = '', ...later] = input.replace(/(\r\n|\r|\n)$/, '').split(/\r\n|\r|\n/)
  const [head, ...rest] = page.lines
  // The echo of an empty line is only a newline, which no page shows.
  const isEchoed = head !== undefined && first !== '' && isFirstEcho(head.trimEnd(), first, prompt, cols)
  if (!isEchoed && first !== '') return page

  let pending = 0
  const lines = (isEchoed ? rest : page.lines).filter((line) => {
    const typed = later[pending]
    const isEcho = typed !== undefined && isLaterEcho(line.trimEnd(), typed, prompt)
    if (isEcho) pending++
    return !isEcho
  })
  return { ...page, lines, firstLine: page.firstLine + Number(isEchoed) }
}
