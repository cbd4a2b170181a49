import { z } from 'zod'
import { schemeName, schemeSchema } from './schemes'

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

const hostName = z
  .string()
  .refine(
    (name) => /^[a-z\d]([a-z\d.-]{0,251}[a-z\d])?(:\d+)?$/i.test(name) && URL.canParse(`https://${name}`),
    'must be a name such as box.example.ts.net, with a port if need be, and no https:// or path',
  )

export const MAX_LOG_TOTAL_MIB = 1_048_576

export const settingsSchema = z.object({
  theme: z.enum(['system', 'dark', 'light']).default('system'),
  darkScheme: schemeName.default('Tundra Dark'),
  lightScheme: schemeName.default('Tundra Light'),
  importedSchemes: z.record(schemeName, schemeSchema).default({}),
  fontFamily: z.string().trim().min(1).max(200).default('JetBrains Mono'),
  fontSize: z.number().min(8).max(32).default(13),
  fontLigatures: z.boolean().default(false),
  /** A multiple of the font's own line height. */
  lineHeight: z.number().min(1).max(2).default(1),
  cursorStyle: z.enum(['block', 'bar', 'underline']).default('block'),
  cursorBlink: z.boolean().default(false),
  /** On macOS, Option with a letter sends Meta, in place of the character that the keyboard layout has there. */
  macOptionIsMeta: z.boolean().default(false),
  copyOnSelect: z.boolean().default(false),
  newTerminalColumns: z.int().min(40).max(400).default(80),
  newTerminalRows: z.int().min(10).max(150).default(24),
  /** Keys by command id, such as "Mod+Alt+T"; `null` leaves a command with none. */
  shortcuts: z.record(z.string(), z.string().nullable()).default({}),
  shell: z.string().min(1).nullable().default(null),
  /** A tmux for new and woken local terminals, in place of the bundled one. Read at launch. */
  tmuxPath: z.string().min(1).nullable().default(null),
  defaultFolder: z.string().min(1).nullable().default(null),
  /** What a clicked path opens in. `terminal` is `$EDITOR`, in a new terminal. */
  editor: z.enum(['auto', 'vscode', 'cursor', 'zed', 'jetbrains', 'terminal']).default('auto'),
  /** The editor's program, where it is not found by itself or another one is found first. */
  editorPath: z.string().min(1).nullable().default(null),
  scrollbackLines: z.int().min(0).max(100_000).default(5000),
  outputLogEnabled: z.boolean().default(true),
  outputLogTotalMiB: z.number().min(1).max(MAX_LOG_TOTAL_MIB).default(2048),
  terminalParkMinutes: minutes.default(5),
  terminalParkMax: z.int().min(0).max(500).default(12),
  offscreenTerminalMinutes: minutes.default(10),
  agentHibernationEnabled: z.boolean().default(true),
  agentHibernationIdleMinutes: minutes.default(30),
  customAgents: z.array(customAgent).max(50).default([]),
  desktopNotifications: z.boolean().default(true),
  showSidebar: z.boolean().default(false),
  idleReapMinutes: minutes.default(30),
  idleReapRunningPrograms: z.boolean().default(false),
  pageOutIdleMinutes: minutes.default(10),
  onDemandIdleMinutes: minutes.default(15),
  memoryPressureKillEnabled: z.boolean().default(true),
  /** Unless the file sets it, it has the value of `memoryPressureKillEnabled`. */
  memoryPressurePauseEnabled: z.boolean().default(true),
  /** Whether quitting leaves the watcher behind, to go on reclaiming memory. */
  keepWatchingAfterQuit: z.boolean().default(true),
  memoryBudgetMiB: z.number().min(1).max(1_073_741_824).nullable().default(null),
  /** The port on 127.0.0.1 for phones and browsers. With `null`, nothing listens. */
  browserAccessPort: z.int().min(1).max(65_535).nullable().default(null),
  /** The names that may reach it, besides its own. */
  browserAccessHosts: z.array(hostName).max(20).default([]),
})

export type Settings = z.infer<typeof settingsSchema>
export type SettingKey = keyof Settings
export const defaultSettings: Settings = settingsSchema.parse({})

export function isSettingKey(key: string): key is SettingKey {
  return Object.hasOwn(settingsSchema.shape, key)
}

/** The value that turns off each setting that records, ends or announces something without being asked. */
export const OFF_VALUES: Partial<Settings> = {
  outputLogEnabled: false,
  terminalParkMinutes: null,
  offscreenTerminalMinutes: null,
  agentHibernationEnabled: false,
  agentHibernationIdleMinutes: null,
  desktopNotifications: false,
  idleReapMinutes: null,
  idleReapRunningPrograms: false,
  pageOutIdleMinutes: null,
  onDemandIdleMinutes: null,
  memoryPressureKillEnabled: false,
  memoryPressurePauseEnabled: false,
  keepWatchingAfterQuit: false,
  memoryBudgetMiB: null,
  browserAccessPort: null,
}

const lettersOf = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '')
const KEYS_BY_LETTERS = new Map(settingsSchema.keyof().options.map((key) => [lettersOf(key), key]))

/** The setting that a name means, whatever its case and its separators. */
export const settingNamed = (name: string): SettingKey | undefined => KEYS_BY_LETTERS.get(lettersOf(name))

function unitOf(key: SettingKey): RegExp {
  if (key.endsWith('Minutes')) return /min(ute)?s?$/
  if (key.endsWith('MiB')) return /mib$/
  return key === 'fontSize' ? /px$/ : /lines$/
}

/** What someone who typed this value may have meant: "Dark", "14px", "no" or "never". */
function possibleMeanings(key: SettingKey, value: unknown): unknown[] {
  if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'boolean') return []
  const word = String(value).trim().toLowerCase()
  const figure = word.replace(unitOf(key), '').trim()
  return [
    ...(typeof value === 'string' ? [word] : []),
    ...(/^\d*\.?\d+$/.test(figure) ? [Number(figure)] : []),
    ...(/^(true|yes|on|enabled|1)$/.test(word) ? [true] : []),
    ...(/^(false|no|off|never|disabled|0)$/.test(word) ? [false] : []),
    ...(/^(null|false|no|off|never|disabled|none|)$/.test(word) ? [null] : []),
  ]
}

/** The valid value that was typed or plainly meant, or `undefined` if there is none. */
export function readSetting(key: SettingKey, value: unknown): unknown {
  const schema = settingsSchema.shape[key]
  const exact = schema.safeParse(value)
  if (exact.success) return exact.data
  return possibleMeanings(key, value).find((meaning) => schema.safeParse(meaning).success)
}

/** Says why a setting cannot have exactly this value, or gives `null` if it can. */
export function problemWith(key: string, value: unknown): string | null {
  if (!isSettingKey(key)) return `"${key}" is not a setting.`
  const issue = settingsSchema.shape[key].safeParse(value).error?.issues[0]
  return issue ? `"${key}" cannot be ${JSON.stringify(value)} (${issue.message}).` : null
}

/** A wrong value never turns anything on: a switch is off, and so is a timer that has no last good value. */
function replacementFor(key: SettingKey, lastGood: Partial<Settings>): unknown {
  return OFF_VALUES[key] === false || !(key in lastGood) ? OFF_VALUES[key] : lastGood[key]
}

/** Keeps the values that are right, and names and replaces each one that is not. */
export function checkSettings(
  raw: Record<string, unknown>,
  lastGood: Partial<Settings> = {},
): { values: Partial<Settings>; problems: string[] } {
  const values: Record<string, unknown> = {}
  const problems: string[] = []
  for (const [name, typed] of Object.entries(raw)) {
    const key = settingNamed(name)
    if (!key) {
      problems.push(`"${name}" is not a setting.`)
      continue
    }
    let value = readSetting(key, typed)
    if (value === undefined) {
      value = replacementFor(key, lastGood)
      const used = value === undefined ? defaultSettings[key] : value
      problems.push(`${problemWith(key, typed)} Using ${JSON.stringify(used)}.`)
    }
    if (value !== undefined) values[key] = value
  }
  return { values, problems }
}
