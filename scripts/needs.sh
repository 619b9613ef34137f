# shellcheck shell=bash

# Installs Debian packages where that needs no password, and otherwise says what is missing.
# Usage: install_packages WHAT PACKAGE...
install_packages() {
  local what=$1 sudo=env
  shift
  [ "$(id -u)" = 0 ] || sudo="sudo -n"
  if command -v apt-get >/dev/null && $sudo true 2>/dev/null; then
    $sudo apt-get update -qq >&2
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >&2
  else
    echo "This needs $what. Install it (on Debian: $*), or run \`cargo test\` for the tests that do not." >&2
    exit 2
  fi
}
