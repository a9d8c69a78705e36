# shellcheck shell=bash
# Installs what is missing from Debian's or Ubuntu's packages. To be sourced.

missing_packages=()

# usage: need PACKAGE COMMAND...      Notes PACKAGE as missing unless COMMAND succeeds.
need() {
    "${@:2}" >/dev/null 2>&1 || missing_packages+=("$1")
}

install_missing() {
    ((${#missing_packages[@]} > 0)) || return 0
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    echo "Installing ${missing_packages[*]}" >&2
    if ! { "${apt[@]}" update &&
        "${apt[@]}" install -y --no-install-recommends "${missing_packages[@]}"; } >/dev/null; then
        echo "Could not install ${missing_packages[*]}. Install them, then run this again." >&2
        return 1
    fi
    missing_packages=()
}
