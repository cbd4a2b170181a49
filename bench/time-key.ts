import type { Locator } from '@playwright/test'

const timeoutMs = 300_000

/**
 * Presses a key in a focused terminal, and gives the milliseconds from the key event to the first
 * frame after `text` is in its rows. The clock is the page's, so Playwright's round trips do not count.
 */
export async function timeKeyUntilShown(terminal: Locator, key: string, text: string): Promise<number> {
  const watch = await terminal.evaluateHandle(watchForText, { text, timeoutMs })
  await terminal.page().keyboard.press(key)
  const elapsedMs = await watch.evaluate(({ elapsed }) => elapsed)
  await watch.dispose()
  return elapsedMs
}

/** Runs in the page. The promise is wrapped so that Playwright does not wait for it before the key. */
function watchForText(
  terminal: Element,
  { text, timeoutMs }: { text: string; timeoutMs: number },
): { elapsed: Promise<number> } {
  const isShown = (): boolean => terminal.querySelector('.xterm-rows')?.textContent.includes(text) ?? false
  if (isShown()) throw new Error(`"${text}" is shown before the key was pressed`)

  const pressed = new Promise<number>((resolve) => {
    window.addEventListener('keydown', (event) => resolve(event.timeStamp), { capture: true, once: true })
  })
  const shown = new Promise<number>((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`"${text}" was never shown`)), timeoutMs)
    const observer = new MutationObserver(() => {
      if (!isShown()) return
      observer.disconnect()
      clearTimeout(timer)
      requestAnimationFrame(() => resolve(performance.now()))
    })
    observer.observe(terminal, { subtree: true, childList: true, characterData: true })
  })
  return { elapsed: Promise.all([pressed, shown]).then(([start, end]) => end - start) }
}
