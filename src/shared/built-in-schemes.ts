import type { Scheme } from './schemes'

/** `main` holds the background, the text, the cursor and the selection. */
function scheme(main: string, normal: string, bright: string): Scheme {
  const [background = '', foreground = '', cursor = '', selection = ''] = main.split(' ')
  return { background, foreground, cursor, selection, ansi: `${normal} ${bright}`.split(' ') }
}

/** Their authors and licences are in assets/licenses/colour-schemes.txt. */
export const BUILT_IN_SCHEMES = {
  'Tundra Dark': scheme(
    '#131519 #d7dae0 #d7dae0 #363c66',
    '#2b2f37 #f07a7a #7fcf8e #e6c172 #74aef2 #c999ee #62c7d1 #c5c9d1',
    '#7d8592 #ff9b9b #9ce3a9 #f5d791 #99c6ff #ddb5fb #88dde5 #f4f5f7',
  ),
  'Tundra Light': scheme(
    '#ffffff #23272e #23272e #d3d2fb',
    '#23272e #c22d33 #1c7a3a #8a6200 #1f62c4 #8c3fc0 #0f7782 #aab0ba',
    '#666e7b #d63f45 #238543 #9a6f00 #2f72d6 #9d52d1 #12828e #d9dce2',
  ),
  'Catppuccin Latte': scheme(
    '#eff1f5 #4c4f69 #dc8a78 #acb0be',
    '#5c5f77 #d20f39 #40a02b #df8e1d #1e66f5 #ea76cb #179299 #acb0be',
    '#6c6f85 #d20f39 #40a02b #df8e1d #1e66f5 #ea76cb #179299 #bcc0cc',
  ),
  'Catppuccin Mocha': scheme(
    '#1e1e2e #cdd6f4 #f5e0dc #585b70',
    '#45475a #f38ba8 #a6e3a1 #f9e2af #89b4fa #f5c2e7 #94e2d5 #bac2de',
    '#585b70 #f38ba8 #a6e3a1 #f9e2af #89b4fa #f5c2e7 #94e2d5 #a6adc8',
  ),
  Dracula: scheme(
    '#1e1f29 #f8f8f2 #bbbbbb #44475a',
    '#000000 #ff5555 #50fa7b #f1fa8c #bd93f9 #ff79c6 #8be9fd #bbbbbb',
    '#555555 #ff5555 #50fa7b #f1fa8c #bd93f9 #ff79c6 #8be9fd #ffffff',
  ),
  'Gruvbox Dark': scheme(
    '#282828 #ebdbb2 #ebdbb2 #665c54',
    '#282828 #cc241d #98971a #d79921 #458588 #b16286 #689d6a #a89984',
    '#928374 #fb4934 #b8bb26 #fabd2f #83a598 #d3869b #8ec07c #ebdbb2',
  ),
  'Gruvbox Light': scheme(
    '#fbf1c7 #282828 #282828 #d5c4a1',
    '#fbf1c7 #9d0006 #79740e #b57614 #076678 #8f3f71 #427b58 #3c3836',
    '#9d8374 #cc241d #98971a #d79921 #458588 #b16186 #689d69 #7c6f64',
  ),
  Nord: scheme(
    '#2e3440 #d8dee9 #eceff4 #434c5e',
    '#3b4252 #bf616a #a3be8c #ebcb8b #81a1c1 #b48ead #88c0d0 #e5e9f0',
    '#4c566a #bf616a #a3be8c #ebcb8b #81a1c1 #b48ead #8fbcbb #eceff4',
  ),
  'One Half Dark': scheme(
    '#282c34 #dcdfe4 #a3b3cc #474e5d',
    '#282c34 #e06c75 #98c379 #e5c07b #61afef #c678dd #56b6c2 #dcdfe4',
    '#5c6370 #e06c75 #98c379 #e5c07b #61afef #c678dd #56b6c2 #dcdfe4',
  ),
  'One Half Light': scheme(
    '#fafafa #383a42 #383a42 #bfceff',
    '#383a42 #e45649 #50a14f #c18401 #0184bc #a626a4 #0997b3 #fafafa',
    '#4f525e #e06c75 #98c379 #e5c07b #61afef #c678dd #56b6c2 #ffffff',
  ),
  'Rosé Pine': scheme(
    '#191724 #e0def4 #e0def4 #403d52',
    '#26233a #eb6f92 #9ccfd8 #f6c177 #31748f #c4a7e7 #ebbcba #e0def4',
    '#6e6a86 #eb6f92 #9ccfd8 #f6c177 #31748f #c4a7e7 #ebbcba #e0def4',
  ),
  'Rosé Pine Dawn': scheme(
    '#faf4ed #575279 #575279 #dfdad9',
    '#f2e9e1 #b4637a #56949f #ea9d34 #286983 #907aa9 #d7827e #575279',
    '#9893a5 #b4637a #56949f #ea9d34 #286983 #907aa9 #d7827e #575279',
  ),
  'Solarized Dark': scheme(
    '#002b36 #839496 #839496 #073642',
    '#073642 #dc322f #859900 #b58900 #268bd2 #d33682 #2aa198 #eee8d5',
    '#586e75 #cb4b16 #586e75 #657b83 #839496 #6c71c4 #93a1a1 #fdf6e3',
  ),
  'Solarized Light': scheme(
    '#fdf6e3 #657b83 #657b83 #eee8d5',
    '#073642 #dc322f #859900 #b58900 #268bd2 #d33682 #2aa198 #eee8d5',
    '#002b36 #cb4b16 #586e75 #657b83 #839496 #6c71c4 #93a1a1 #fdf6e3',
  ),
  'Tokyo Night': scheme(
    '#1a1b26 #c0caf5 #c0caf5 #33467c',
    '#15161e #f7768e #9ece6a #e0af68 #7aa2f7 #bb9af7 #7dcfff #a9b1d6',
    '#414868 #f7768e #9ece6a #e0af68 #7aa2f7 #bb9af7 #7dcfff #c0caf5',
  ),
} satisfies Record<string, Scheme>
