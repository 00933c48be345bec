# shellcheck shell=bash
# What scripts/demo and scripts/test share. Source this file.

source_dir=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
build_dir=$(realpath -m "${BUILD_DIR:-$source_dir/build}")

# shellcheck source=scripts/packages.sh
source "$source_dir/scripts/packages.sh"

# configure [MESON_OPTION...]: always looks again, since a host may have just been installed.
configure() {
  local again=()
  [[ -e $build_dir/build.ninja ]] && again=(--reconfigure)
  meson setup "${again[@]}" "$@" "$build_dir" "$source_dir"
}
