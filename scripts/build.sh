# shellcheck shell=bash
# What the scripts that build share. Source this file.

source_dir=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
build_dir=$(realpath -m "${BUILD_DIR:-$source_dir/build}")

# shellcheck source=scripts/packages.sh
source "$source_dir/scripts/packages.sh"

# The generations of this machine's GPUs that nvcc can compile for, such as "86,89", or nothing.
list_gpus() {
  { nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null || true; } |
    sed -n 's/^\([0-9]*\)\.\([0-9]\)$/sm_\1\2/p' | sort -u |
    { grep -xFf <(PATH=$PATH:/usr/local/cuda/bin nvcc --list-gpu-code 2>/dev/null) || true; } |
    awk -F_ '$2 >= 61 {print $2}' | paste -sd,
}

# configure [MESON_OPTION...]: always looks again, since a host may have just been installed. A new
# build has kernels for this machine's GPUs alone, or else for Turing, which later GPUs can run too.
configure() {
  local gpus first=--reconfigure
  if [[ ! -e $build_dir/build.ninja ]]; then
    gpus=$(list_gpus)
    first=-Dgpu_archs=${gpus:-75}
  fi
  meson setup "$first" "$@" "$build_dir" "$source_dir"
}

# record_digests FILE: what this build's filters give, for another build's -Ddigests.
record_digests() {
  local output
  ninja -C "$build_dir" tests/core/digests-test || return
  output=$(GPUBOX_TEST_RECORD=1 GPUBOX_TEST_DIGESTS=$1 "$build_dir/tests/core/digests-test") ||
    { tail <<<"$output" >&2; return 1; }
}
