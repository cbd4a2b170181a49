import { type BrowserWindow, Menu, type MenuItemConstructorOptions } from 'electron'
import { type MenuItem, MENUS } from '../../shared/bridge/desktop'

const isMac = process.platform === 'darwin'

/** On macOS, text fields can cut, copy and paste only through these roles. */
const MAC_ROLES: Record<string, MenuItemConstructorOptions['role']> = {
  copy: 'copy',
  paste: 'paste',
  selectAll: 'selectAll',
}

/** Shows the renderer's commands as the native menu. The renderer handles their keys itself. */
export function installMenu(window: BrowserWindow, items: MenuItem[], run: (id: string) => void): void {
  const entry = ({ id, title, accelerator }: MenuItem): MenuItemConstructorOptions =>
    isMac && MAC_ROLES[id]
      ? { id, role: MAC_ROLES[id] }
      : { id, label: title, accelerator, registerAccelerator: false, click: () => run(id) }

  const menus = MENUS.map((label): MenuItemConstructorOptions => {
    const own = items.filter(({ menu }) => menu === label).sort((a, b) => a.section - b.section)
    const submenu = own.flatMap((item, at): MenuItemConstructorOptions[] =>
      at > 0 && item.section !== own[at - 1]?.section ? [{ type: 'separator' }, entry(item)] : [entry(item)],
    )
    if (isMac && label === 'Edit') submenu.push({ role: 'cut' })
    return { label, submenu }
  })
  Menu.setApplicationMenu(
    Menu.buildFromTemplate(isMac ? [{ role: 'appMenu' }, ...menus, { role: 'windowMenu' }] : menus),
  )
  // A menu bar would take the Alt key from the terminals. The top bar has a button for it.
  window.setMenuBarVisibility(false)
}
