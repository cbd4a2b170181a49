import { z } from 'zod'

const YEAR_IN_MINUTES = 525_600
const minutes = z.number().positive().max(YEAR_IN_MINUTES).nullable()

/** A program's bare name and its arguments, with balanced quotes. */
const commandLine = z
  .string()
  .regex(/^[A-Za-z]\w*(-\w+)*( ([^'"\\]|'[^']*'|"[^"\\]*")*)?$/, 'must be a program’s name and its arguments')

const customAgent = z
  .strictObject({ command: commandLine, resume: commandLine.includes('{id}', 'must hold {id}') })
  .refine(
    ({ command, resume }) => command.split(' ')[0] === resume.split(' ')[0],
    'both must run one program',
  )
export type CustomAgent = z.infer<typeof customAgent>

export const settingsSchema = z.object({
  theme: z.enum(['system', 'dark', 'light']).default('system'),
  fontFamily: z.string().trim().min(1).max(200).default('JetBrains Mono'),
  fontSize: z.number().min(8).max(32).default(13),
  cursorStyle: z.enum(['block', 'bar', 'underline']).default('block'),
  cursorBlink: z.boolean().default(false),
  /** Keys by command id, such as "Mod+Alt+T"; `null` leaves a command with none. */
  shortcuts: z.record(z.string(), z.string().nullable()).default({}),
  shell: z.string().min(1).nullable().default(null),
  /** A tmux for new and woken local terminals, in place of the bundled one. Read at launch. */
  tmuxPath: z.string().min(1).nullable().default(null),
  defaultFolder: z.string().min(1).nullable().default(null),
  scrollbackLines: z.int().min(0).max(100_000).default(5000),
  outputLogEnabled: z.boolean().default(true),
  outputLogTotalMiB: z.number().min(1).max(1_048_576).default(2048),
  terminalParkMinutes: minutes.default(5),
  terminalParkMax: z.int().min(0).max(500).default(12),
  offscreenTerminalMinutes: minutes.default(10),
  agentHibernationEnabled: z.boolean().default(true),
  agentHibernationIdleMinutes: minutes.default(30),
  customAgents: z.array(customAgent).max(50).default([]),
  desktopNotifications: z.boolean().default(true),
  idleReapMinutes: minutes.default(30),
  idleReapRunningPrograms: z.boolean().default(false),
  memoryPressureKillEnabled: z.boolean().default(true),
  memoryBudgetMiB: z.number().min(1).max(1_073_741_824).nullable().default(null),
})

export type Settings = z.infer<typeof settingsSchema>
export type SettingKey = keyof Settings
export const defaultSettings: Settings = settingsSchema.parse({})

export function isSettingKey(key: string): key is SettingKey {
  return Object.hasOwn(settingsSchema.shape, key)
}

/** Keeps the values that are right and names each one that is not. */
export function checkSettings(raw: Record<string, unknown>): {
  values: Partial<Settings>
  problems: string[]
} {
  const values: Record<string, unknown> = {}
  const problems: string[] = []
  for (const [key, value] of Object.entries(raw)) {
    if (!isSettingKey(key)) {
      problems.push(`"${key}" is not a setting.`)
      continue
    }
    const result = settingsSchema.shape[key].safeParse(value)
    if (result.success) values[key] = result.data
    else {
      const fallback = JSON.stringify(defaultSettings[key])
      problems.push(
        `"${key}" cannot be ${JSON.stringify(value)} (${result.error.issues[0]?.message}). Using ${fallback}.`,
      )
    }
  }
  return { values, problems }
}
