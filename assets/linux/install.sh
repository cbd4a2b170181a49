#!/bin/sh
# Adds this folder's Tundra to your launcher, and its `tundra` command to ~/.local/bin. `--remove` undoes that.
set -eu
here=$(dirname "$(readlink -f "$0")")
entry=${XDG_DATA_HOME:-$HOME/.local/share}/applications/tundra.desktop
link=$HOME/.local/bin/tundra

fail() {
  printf 'install.sh: %s\n' "$1" >&2
  exit 1
}

# A link to any copy of Tundra, or to one that has since moved.
is_our_link() {
  [ -L "$link" ] && { [ ! -e "$link" ] || [ -e "$(dirname "$(readlink -f "$link")")/tundra-app" ]; }
}

# A desktop entry unescapes every value once, and the arguments of Exec a second time.
as_value() { printf '%s' "$1" | sed 's/\\/\\\\/g'; }
as_argument() { as_value "\"$(printf '%s' "$1" | sed 's/["`$\\]/\\&/g; s/%/%%/g')\""; }

add() {
  if [ -e "$link" ] && ! is_our_link; then fail "$link is another program. Move it away first."; fi
  mkdir -p "$(dirname "$entry")" "$(dirname "$link")"
  ln -sfn "$here/tundra" "$link"
  # Through sh, because launchers look the program up before they unescape a % in its path.
  cat >"$entry" <<END
[Desktop Entry]
Type=Application
Name=Tundra
Comment=Terminals on an infinite canvas
Exec=/bin/sh $(as_argument "$here/tundra") --app
Icon=$(as_value "$here/resources/app/assets/icon.png")
Terminal=false
Categories=Development;
Keywords=terminal;shell;tmux;
StartupWMClass=tundra
END
  printf 'Added %s\n' "$entry" "$link"
  case :$PATH: in
    *:"$HOME/.local/bin":*) ;;
    *) echo 'To use the tundra command, add ~/.local/bin to your PATH.' ;;
  esac
  if [ ! -u "$here/chrome-sandbox" ] && ! unshare -Ur true 2>/dev/null; then
    echo "This system restricts user namespaces, so Chromium's sandbox needs its helper. In this folder, run:"
    echo '  sudo chown root chrome-sandbox && sudo chmod 4755 chrome-sandbox'
  fi
}

remove() {
  rm -f "$entry"
  if is_our_link; then rm "$link"; fi
  echo 'Removed the launcher entry and the command. Sessions and data are untouched.'
}

case $* in
  '') add ;;
  --remove) remove ;;
  *) fail "unknown option '$*'. Usage: install.sh [--remove]" ;;
esac
