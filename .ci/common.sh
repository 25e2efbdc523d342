# What the slow checks share. It is sourced, and leaves the shell at the top of the repository.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

builds=${TILEPATH_BUILDS:-${XDG_CACHE_HOME:-$HOME/.cache}/bevy_tilepath}
mkdir -p "$builds"

# Each check builds Bevy afresh and runs it only briefly, so optimising it would not pay.
cargo() {
    command cargo "$1" --config 'profile.dev.package."*".opt-level=0' --config profile.dev.debug=false "${@:2}"
}

build_in() {
    export CARGO_TARGET_DIR=$builds/$1
}

fail() {
    echo "error: $*" >&2
    exit 1
}

# Installs those of the Debian packages that are missing. Elsewhere, it only names them.
install_packages() {
    command -v dpkg >/dev/null || { echo "This check needs the equivalents of: $*" >&2; return; }
    dpkg -s "$@" &>/dev/null && return
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -qq -y --no-install-recommends "$@"
}

# Fails if a picture is nearly blank.
expect_drawn() {
    install_packages imagemagick
    (($(identify -format %k "$1") > 8)) || fail "$1 is blank"
}

# photograph NAME PROGRAM [ARGUMENTS]: runs an example on a virtual screen, and keeps its picture.
photograph() {
    install_packages xvfb xauth mesa-vulkan-drivers libxkbcommon-x11-0 libxcursor1 libxi6 libxrandr2
    local picture=$builds/$1.png log=$builds/$1.log
    rm -f "$picture"
    xvfb-run -a -s '-screen 0 1280x720x24' timeout 300 "${@:2}" --screenshot "$picture" 2>&1 | tee "$log"
    if grep -q ERROR "$log"; then fail "$1 logged an error"; fi
    expect_drawn "$picture"
}

# Checks the library with no feature and with each one alone. The arguments go to Cargo.
check_each_feature() {
    local feature
    for feature in '' $(sed -n '/^\[features\]/,/^$/s/^\([a-z_]*\) = .*/\1/p' Cargo.toml); do
        cargo check --locked --features "$feature" "$@"
    done
}
