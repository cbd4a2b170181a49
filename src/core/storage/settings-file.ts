import { join } from 'node:path'
import { applyEdits, modify } from 'jsonc-parser'
import { z } from 'zod'
import { messageOf } from '../../shared/errors'
import { checkSettings, defaultSettings, type SettingKey, type Settings } from '../../shared/settings'
import { writeAtomically } from './atomic-write'
import { parseJson, readText } from './json-text'

const VERSION = 1
const EMPTY_FILE = `{\n  "version": ${VERSION}\n}\n`

export interface LoadedSettings {
  settings: Settings
  problems: string[]
}

export const settingsPath = (dataDir: string): string => join(dataDir, 'settings.json')

function parseSettings(text: string): { isNewer: boolean; raw: Record<string, unknown> } {
  const parsed = z.record(z.string(), z.unknown()).safeParse(parseJson(text) ?? {})
  if (!parsed.success) throw new Error('it must hold one object, in { }')
  const { version, ...raw } = parsed.data
  return { isNewer: typeof version === 'number' && version > VERSION, raw }
}

/** A file that cannot be parsed, as in the middle of an edit, leaves `fallback` in force. */
export function loadSettings(dataDir: string, fallback: Settings = defaultSettings): LoadedSettings {
  try {
    const { values, problems } = checkSettings(parseSettings(readText(settingsPath(dataDir)) ?? '').raw)
    return { settings: { ...defaultSettings, ...values }, problems }
  } catch (error) {
    return { settings: fallback, problems: [`The file cannot be read: ${messageOf(error)}.`] }
  }
}

/** Changes one key in place, keeping the user's comments. `undefined` removes it. */
export async function saveSetting(dataDir: string, key: SettingKey, value: unknown): Promise<void> {
  const path = settingsPath(dataDir)
  const text = readText(path) ?? EMPTY_FILE
  try {
    if (parseSettings(text).isNewer) throw new Error('it was written by a newer release of Tundra')
  } catch (error) {
    throw new Error(`${path} was left as it is: ${messageOf(error)}.`, { cause: error })
  }
  const edits = modify(text, [key], value, { formattingOptions: { insertSpaces: true, tabSize: 2 } })
  await writeAtomically(path, applyEdits(text, edits))
}
