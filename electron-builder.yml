# Run through `npm run package`, which picks the targets and the Electron runtime.
appId: app.tundra.desktop
productName: Tundra
copyright: Tundra contributors
artifactName: tundra-${version}-${os}-${arch}.${ext}
directories:
  buildResources: assets
  output: dist
publish: null

# The `tundra` command runs bin/tundra.js as a plain file.
asar: false
# node-pty uses N-API, so its prebuilt binary loads in Electron too.
npmRebuild: false
afterPack: scripts/package/after-pack.mjs
electronLanguages: [en-US, en]

# Everything but node-pty is bundled into out/.
files:
  - bin/tundra.js
  - out/**
  - assets/icon.png
  - LICENSE
  - vendor/tmux/${platform}-${arch}/**
  - '!node_modules/**'
  - node_modules/node-pty/{package.json,LICENSE}
  - node_modules/node-pty/lib/{index,utils,terminal,unixTerminal,eventEmitter2}.js
  - node_modules/node-pty/prebuilds/${platform}-${arch}/**

mac:
  target: [dmg, zip]
  category: public.app-category.developer-tools
  icon: assets/icon.png
  # Signed ad hoc, which is the least that Apple silicon runs. The hardened runtime needs a real identity.
  identity: '-'
  # The bundled tmux and its libraries are signed with the rest.
  hardenedRuntime: false
  # What Electron 44 and later need.
  minimumSystemVersion: '13.0'
  # macOS asks in Tundra's name for whatever a program in a terminal does, and shows these as the reason.
  # Where one is missing, it may refuse or end the program without asking.
  extendInfo:
    NSDesktopFolderUsageDescription: A program in one of your terminals wants to use files on your Desktop.
    NSDocumentsFolderUsageDescription: A program in one of your terminals wants to use files in your Documents folder.
    NSDownloadsFolderUsageDescription: A program in one of your terminals wants to use files in your Downloads folder.
    NSRemovableVolumesUsageDescription: A program in one of your terminals wants to use files on a removable disk.
    NSNetworkVolumesUsageDescription: A program in one of your terminals wants to use files on a network disk.
    NSFileProviderDomainUsageDescription: A program in one of your terminals wants to use files in your cloud storage.
    NSAppleEventsUsageDescription: A program in one of your terminals wants to control another app.
    NSSystemAdministrationUsageDescription: A program in one of your terminals wants to change system settings.
    NSCameraUsageDescription: A program in one of your terminals wants to use the camera.
    NSMicrophoneUsageDescription: A program in one of your terminals wants to use the microphone.
    NSBluetoothAlwaysUsageDescription: A program in one of your terminals wants to use Bluetooth.
    NSLocationUsageDescription: A program in one of your terminals wants to know your location.
    NSContactsUsageDescription: A program in one of your terminals wants to use your contacts.
    NSCalendarsUsageDescription: A program in one of your terminals wants to use your calendars.
    NSCalendarsFullAccessUsageDescription: A program in one of your terminals wants to use your calendars.
    NSRemindersUsageDescription: A program in one of your terminals wants to use your reminders.
    NSRemindersFullAccessUsageDescription: A program in one of your terminals wants to use your reminders.
    NSPhotoLibraryUsageDescription: A program in one of your terminals wants to use your photos.
    NSLocalNetworkUsageDescription: A remote terminal, or a program in one of your terminals, wants to reach a device on your local network.

linux:
  target: [deb, AppImage, tar.gz]
  category: Development
  icon: assets/icon.png
  maintainer: Tundra contributors
  executableName: tundra
  executableArgs: [--app]
  syncDesktopName: true
  extraFiles:
    - from: assets/linux/install.sh
      to: install.sh

appImage:
  executableArgs: [--app]

deb:
  appArmorProfile: assets/linux/apparmor-profile
  depends:
    - procps
    - libgtk-3-0 | libgtk-3-0t64
    - libnss3
    - libasound2t64 | libasound2
    - libgbm1
    - xdg-utils
