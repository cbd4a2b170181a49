import { readFileSync } from 'node:fs'
import react from '@vitejs/plugin-react'
import { defineConfig } from 'electron-vite'
import type { Plugin } from 'vite'

// xterm styles its rows with inline style elements.
const POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; font-src 'self'; base-uri 'none'; form-action 'none'"

/** Only in a build: hot reload needs an inline script and a socket. A browser gets its policy from the server. */
const contentSecurityPolicy: Plugin = {
  name: 'content-security-policy',
  apply: 'build',
  transformIndexHtml: (_html, { path }) =>
    path !== '/index.html'
      ? []
      : [
          {
            tag: 'meta',
            attrs: { 'http-equiv': 'Content-Security-Policy', content: POLICY },
            injectTo: 'head-prepend',
          },
        ],
}

/** The licences of the libraries in a bundle go with it. */
const license = { fileName: 'LICENSES.md' }

/** That list misses the fonts and the colour schemes, and has no text for some of xterm's packages. */
const OTHER_LICENSES = {
  Inter: 'node_modules/@fontsource-variable/inter/LICENSE',
  'JetBrains-Mono': 'node_modules/@fontsource-variable/jetbrains-mono/LICENSE',
  'Nerd-Font-symbols': 'assets/licenses/Nerd-Font-symbols.txt',
  'colour-schemes': 'assets/licenses/colour-schemes.txt',
  xterm: 'node_modules/@xterm/xterm/LICENSE',
}

const otherLicenses: Plugin = {
  name: 'other-licenses',
  generateBundle() {
    for (const [name, from] of Object.entries(OTHER_LICENSES)) {
      const source = readFileSync(from)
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
    build: {
      minify: true,
      assetsInlineLimit: 0,
      chunkSizeWarningLimit: 2000,
      license,
      rolldownOptions: { input: ['src/renderer/index.html', 'src/renderer/browser.html'] },
    },
  },
})
