import { readFileSync } from 'node:fs'
import react from '@vitejs/plugin-react'
import { defineConfig } from 'electron-vite'
import type { Plugin } from 'vite'

// xterm styles its rows with inline style elements.
const POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; font-src 'self'; base-uri 'none'; form-action 'none'"

/** Only in a build: hot reload needs an inline script and a socket. */
const contentSecurityPolicy: Plugin = {
  name: 'content-security-policy',
  apply: 'build',
  transformIndexHtml: () => [
    {
      tag: 'meta',
      attrs: { 'http-equiv': 'Content-Security-Policy', content: POLICY },
      injectTo: 'head-prepend',
    },
  ],
}

/** The licences of the libraries in a bundle go with it. */
const license = { fileName: 'LICENSES.md' }

/** That list misses the fonts, which come in through CSS, and has no text for some of xterm's packages. */
const OTHER_LICENSES = {
  Inter: '@fontsource-variable/inter',
  'JetBrains-Mono': '@fontsource-variable/jetbrains-mono',
  xterm: '@xterm/xterm',
}

const otherLicenses: Plugin = {
  name: 'other-licenses',
  generateBundle() {
    for (const [name, from] of Object.entries(OTHER_LICENSES)) {
      const source = readFileSync(`node_modules/${from}/LICENSE`)
      this.emitFile({ type: 'asset', fileName: `LICENSE-${name}.txt`, source })
    }
  },
}

export default defineConfig({
  main: { build: { license } },
  // A sandboxed preload script cannot be an ES module.
  preload: { build: { rolldownOptions: { output: { format: 'cjs', entryFileNames: 'index.cjs' } } } },
  renderer: {
    plugins: [react(), contentSecurityPolicy, otherLicenses],
    build: { minify: true, assetsInlineLimit: 0, chunkSizeWarningLimit: 2000, license },
  },
})
