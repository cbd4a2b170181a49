import { defineConfig } from 'vite'

// One bundle starts several times faster than the same modules loaded from node_modules.
export default defineConfig({
  ssr: { noExternal: true, external: ['node-pty', 'electron'] },
  build: {
    ssr: 'src/cli/index.ts',
    outDir: 'out/cli',
    target: 'node20',
    minify: true,
    license: { fileName: 'LICENSES.md' },
  },
})
