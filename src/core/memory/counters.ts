/** The number on the line that starts with `name`, in files such as meminfo and memory.stat. */
export function counter(text: string, name: string): number | null {
  const [, digits] = new RegExp(`^${name}:?[ \\t]+(\\d{1,20})\\b`, 'm').exec(text) ?? []
  return digits ? Number(digits) : null
}
