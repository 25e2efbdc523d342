#!/bin/sh
# Prints the manifest for the integrations on Bevy 0.20, which is the main one with other versions and paths.
set -eu
echo '# The same source on Bevy 0.20. To update: ./manifest.sh > Cargo.toml'
sed -e '/^bevy\(_ecs_tilemap\)\? = /s/"0\.19"/"0.20"/' \
    -e '/^bevy_ecs_ldtk = /s/"0\.15"/"0.16"/' \
    -e '/^bevy_ecs_tiled = /s/"0\.13"/"0.15"/' \
    -e '/^avian2d = /s/"0\.7"/"0.8"/' \
    -e '/^bevy_replicon = /s/"0\.44"/"0.45"/' \
    -e '/^bevy_ggrs = /d' \
    -e '/^default = /s/]/, "bevy_0_20"]/' \
    -e 's|path = "\.\."|path = "../../bevy-0.20"|' \
    "$(dirname "$0")/../Cargo.toml"
printf '\n[lib]\npath = "../src/lib.rs"\n\n[[test]]\nname = "suite"\npath = "../tests/suite/main.rs"\n'
