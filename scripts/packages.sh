# shellcheck shell=bash disable=SC2034
# Every package that the scripts and CI install, for Debian and Ubuntu. Source this file.
# "a|b" is met by either, and installs the first that the distribution has.

build_packages=(gcc g++ libc6-dev meson ninja-build pkgconf\|pkg-config libglib2.0-dev python3)

magick_packages=(
  imagemagick libmagickcore-7.q16-dev\|libmagickcore-6.q16-dev libdeflate-dev libtiff-dev zlib1g-dev
)

# The HDRI variant, so that tests cover floating-point pixels.
magick_test_packages=(
  imagemagick-7.q16hdri\|imagemagick-6.q16hdri
  libmagickcore-7.q16hdri-dev\|libmagickcore-6.q16hdri-dev
)

gimp_packages=(gettext gimp gegl libgegl-dev libgimp-3.0-dev\|libgimp2.0-dev)

gimp_test_packages=(locales xdotool xvfb)

test_packages=(parallel pngcheck python3-numpy python3-opencv python3-pip python3-pytest)
# From pip, since Debian lacks it: the reference for registration.
test_python_packages=(SimpleITK==2.6.0)

# All that scripts/test needs.
suite_packages=(
  "${build_packages[@]}" "${magick_packages[@]}" "${magick_test_packages[@]}"
  "${gimp_packages[@]}" "${gimp_test_packages[@]}" "${test_packages[@]}"
)

deb_packages=(
  "${build_packages[@]}" "${magick_packages[@]}" "${magick_test_packages[@]}"
  "${gimp_packages[@]}" build-essential debhelper
)

fuzz_packages=(clang libclang-rt-dev)

arm_packages=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)

lint_packages=(clang-format clang-tidy git python3-venv shellcheck)
# From pip, and pinned, since each release finds new faults. numpy and OpenCV are for their types.
lint_python_packages=(ruff==0.17.8 mypy==2.5.0 numpy==2.4.6 opencv-python-headless==5.1.0.95)

root_packages=(mmdebstrap bubblewrap debian-archive-keyring)
pack_packages=(parallel procps xz-utils)

is_installed() {
  local name
  for name in ${1//|/ }; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$name" 2>/dev/null) == installed* ]] && return
  done
  return 1
}

# install_packages PACKAGE...: installs those that are missing, through sudo if need be.
install_packages() {
  local package missing=() as_root=()
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so make sure that you have the like of: $*" >&2
    return
  fi
  for package; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq
    -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0)
  # One broken source fails the update, though the packages may well come from another.
  "${apt[@]}" update >&2 || echo "Going on with the package lists that there are" >&2
  "${apt[@]}" satisfy --yes --no-install-recommends "${missing[@]}" >/dev/null
}
