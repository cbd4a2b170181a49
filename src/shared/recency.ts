/** Whether a moment is less than `ms` ago. One far in the future, as after the clock was set back, is not. */
export const isRecent = (moment: number, ms: number, now = Date.now()): boolean => Math.abs(now - moment) < ms
