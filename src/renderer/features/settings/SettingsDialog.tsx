import { Tabs } from 'radix-ui'
import type { ReactNode } from 'react'
import { defaultSettings } from '../../../shared/settings'
import { tundra } from '../../state/bridge'
import type { Command } from '../../state/commands'
import { activeWorkspace, updateWorkspace, useLayout } from '../../state/layout'
import { isBrowser } from '../../state/link'
import { useGlobalSettings, useSettings } from '../../state/settings'
import { attempt } from '../../ui/notices'
import { Dialog, type OverlayProps, showOverlay } from '../../ui/overlays'
import { importScheme } from './appearance'
import { type Field, FIELD_GROUPS } from './fields'
import { SettingRow } from './SettingRow'

function GlobalRow({ field }: { field: Field }): ReactNode {
  const value = useGlobalSettings((settings) => settings[field.key])
  const resetLabel = value === defaultSettings[field.key] ? null : 'restore the default'
  return (
    <SettingRow
      field={field}
      value={value}
      resetLabel={resetLabel}
      save={(next) => tundra.settings.set(field.key, next)}
    />
  )
}

function WorkspaceRow({ field }: { field: Field }): ReactNode {
  const value = useSettings((settings) => settings[field.key])
  const isOverridden = useLayout(({ workspaces, activeId }) => field.key in workspaces[activeId]!.settings)
  const save = (next: unknown): void => {
    const {
      id,
      settings: { [field.key]: _old, ...others },
    } = activeWorkspace()
    updateWorkspace(id, { settings: next === undefined ? others : { ...others, [field.key]: next } })
  }
  return (
    !field.isGlobal && (
      <SettingRow
        field={field}
        value={value}
        resetLabel={isOverridden ? 'use the global setting' : null}
        save={save}
      />
    )
  )
}

function SettingsDialog({ close }: OverlayProps): ReactNode {
  const name = useLayout(({ workspaces, activeId }) => workspaces[activeId]!.name)
  const buttons = !isBrowser() && (
    <>
      <button className="button" onClick={() => attempt('The scheme was not imported', importScheme)}>
        Import a colour scheme…
      </button>
      <button className="button" onClick={() => attempt('The file was not opened', tundra.settings.openFile)}>
        Open settings.json
      </button>
    </>
  )
  return (
    <Dialog title="Settings" header={buttons} close={close}>
      <Tabs.Root defaultValue="global" className="panel-tabs">
        <div className="tab-bar">
          <Tabs.List aria-label="Scope">
            <Tabs.Trigger value="global">Everywhere</Tabs.Trigger>
            <Tabs.Trigger value="workspace">Only in “{name}”</Tabs.Trigger>
          </Tabs.List>
        </div>
        {Object.entries({ global: GlobalRow, workspace: WorkspaceRow }).map(([scope, Row]) => (
          <Tabs.Content key={scope} value={scope} className="dialog-body">
            {Object.entries(FIELD_GROUPS)
              .filter(([, fields]) => scope === 'global' || fields.some(({ isGlobal }) => !isGlobal))
              .map(([title, fields]) => (
                <section key={title}>
                  <h3>{title}</h3>
                  {fields.map((field) => (
                    <Row key={field.key} field={field} />
                  ))}
                </section>
              ))}
          </Tabs.Content>
        ))}
      </Tabs.Root>
    </Dialog>
  )
}

export const openSettings: Command = {
  id: 'settings',
  title: 'Settings…',
  keys: 'Mod+,',
  keywords: [
    'preferences',
    ...Object.values(FIELD_GROUPS).flatMap((fields) => fields.map(({ label }) => label)),
  ].join(' '),
  run: () => showOverlay('settings', (close) => <SettingsDialog close={close} />),
}
