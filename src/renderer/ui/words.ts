export const count = (amount: number, noun: string): string =>
  `${amount.toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`

export const sentence = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1)
