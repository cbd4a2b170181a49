import react from '@vitejs/plugin-react'
import { defineConfig } from 'electron-vite'

export default defineConfig({
  main: {},
  // A sandboxed preload script cannot be an ES module.
  preload: { build: { rolldownOptions: { output: { format: 'cjs', entryFileNames: 'index.cjs' } } } },
  renderer: {
    plugins: [react()],
    build: { minify: true, assetsInlineLimit: 0, chunkSizeWarningLimit: 2000 },
  },
})
