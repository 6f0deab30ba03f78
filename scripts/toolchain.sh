# shellcheck shell=sh
# Sourced by the shell scripts beside it. Its functions run in the project's top folder.

fail() {
  printf 'error: %s\n' "$1" >&2
  exit 1
}

has() {
  command -v "$1" >/dev/null 2>&1
}

# Installs the locked dependencies, unless they are already there, and puts the pinned Bun first on PATH.
use_pinned_bun() {
  has git || fail "git is not on PATH. Install git, then run this again."
  locked=$(git hash-object package.json package-lock.json bun.lock)
  if [ "$(cat node_modules/.installed-from 2>/dev/null)" != "$locked" ]; then
    printf 'Installing the build tools and libraries...\n' >&2
    install_dependencies
    printf '%s\n' "$locked" >node_modules/.installed-from
  fi
  PATH="$PWD/node_modules/.bin:$PATH"
}

# The only install script we need is Bun's own. Running it by hand works however the package manager is set up.
install_dependencies() {
  if has npm; then
    npm ci --global=false --include=dev --include=optional --ignore-scripts --no-audit --no-fund
    (cd node_modules/bun && node install.js)
  elif has bun; then
    bun install --frozen-lockfile --ignore-scripts
    # Unlike npm, Bun keeps what is installed, and the script fails if it has run before.
    node_modules/.bin/bun --version >/dev/null 2>&1 || (cd node_modules/bun && bun install.js)
  else
    fail "Building treeward needs npm or Bun, and neither is on PATH. Install one, then run this again."
  fi
}
