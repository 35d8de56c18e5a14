#!/usr/bin/env bash
# To be sourced in the project's root. Makes `cargo` one that can build for the other machines.

# The loader's minimum version, so that this checks that claim too.
rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' loader/Cargo.toml)
# shellcheck disable=SC2034 # The scripts that source this name them.
x86=x86_64-unknown-linux-gnu arm=aarch64-unknown-linux-gnu wasm=wasm32-unknown-unknown windows=x86_64-pc-windows-msvc
toolchain=$PWD/tests/ports/toolchain/$rust
[ -x "$toolchain/bin/cargo" ] || micromamba create --yes --quiet --prefix "$toolchain" --override-channels \
    --channel conda-forge "rust=$rust" rust-std-{$arm,$wasm,$windows}

# In place of any flags from the environment or from Cargo's configuration, such as target-cpu=native.
unset RUSTFLAGS CARGO_ENCODED_RUSTFLAGS
export CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUSTFLAGS="-C target-cpu=x86-64"
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUSTFLAGS="-C target-feature=+crt-static"
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS="-C target-feature=+simd128 -C link-arg=-zstack-size=8388608"
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-target}/ports
cargo() { PATH=$toolchain/bin:$PATH "$toolchain/bin/cargo" "$@" --locked; }
