#!/bin/sh
# Usage: build.sh CARGO MANIFEST OUTPUT
# Builds the binary that OUTPUT names, offline, from the crates of Debian's librust-*-dev packages.
set -eu
cargo=$1 manifest=$2 output=$3
target=$(dirname "$output")/target
binary=$(basename "$output")

"$cargo" build --quiet --release --offline \
  --manifest-path "$manifest" --target-dir "$target" --bin "$binary" --features "$binary" \
  --config 'source.crates-io.replace-with="debian"' \
  --config 'source.debian.directory="/usr/share/cargo/registry"'
cp "$target/release/$binary" "$output"
