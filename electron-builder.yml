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
  hardenedRuntime: false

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
