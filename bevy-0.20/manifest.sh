#!/bin/sh
# Prints the Bevy 0.20 manifest, which is the main one with other versions and paths.
set -eu
echo '# The same source on Bevy 0.20. To update: bevy-0.20/manifest.sh > bevy-0.20/Cargo.toml'
sed -e 's/^version = "0\.19\./version = "0.20./' \
    -e '/^bevy\(_ecs_tilemap\)\? = /s/"0\.19"/"0.20"/' \
    -e '/^bevy_egui = /s/"0\.42"/"0.43"/' \
    -e 's/^rust-version = .*/rust-version = "1.97.1"/' \
    -e 's|^readme = "|readme = "../|' \
    -e '/^include = /d' \
    "$(dirname "$0")/../Cargo.toml"
printf '\n[lib]\npath = "../src/lib.rs"\n'
