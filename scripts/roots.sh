# shellcheck shell=bash
# Debian roots for tests, which are made on first use and then kept. Source this file, as root.

# shellcheck source=scripts/packages.sh
source "$(dirname "${BASH_SOURCE[0]}")/packages.sh"

cache_dir=${XDG_CACHE_HOME:-$HOME/.cache}

# ensure_folder FOLDER COMMAND...: unless FOLDER exists, has COMMAND fill the empty folder that it
# gets as one more argument. FOLDER appears only when it is whole, so interruptions do no harm.
ensure_folder() (
  local folder=$1 draft
  mkdir -p "$(dirname "$folder")"
  exec 9>"$folder.lock"
  flock 9
  [[ ! -e $folder/ready ]] || return 0
  [[ ! -e $folder ]] || { echo "$folder exists, but is not finished" >&2; return 1; }
  draft=$(mktemp -d "$folder.XXXXXX")
  if ! "${@:2}" "$draft" >&2; then
    rm -rf --one-file-system "$draft"
    return 1
  fi
  chmod 755 "$draft"
  touch "$draft/ready"
  mv -T "$draft" "$folder"
)

# bootstrap OPTION... SUITE FOLDER: mmdebstrap, from this system's mirror and by this system's rules
# for a mirror's dates, which differ from the default where the mirror is a snapshot.
bootstrap() {
  local mirror rule options=()
  install_packages "${root_packages[@]}" || return
  # shellcheck disable=SC2016
  local targets=(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian')
  [[ -n $("${targets[@]}") ]] || apt-get update -qq
  mirror=$("${targets[@]}" | sed -n 1p)
  while read -r rule; do
    options+=(--aptopt="$rule")
  done < <(apt-config dump Acquire::Check-Valid-Until Acquire::Check-Date)
  # The root is easily made again, so dpkg need not sync each file.
  mmdebstrap --quiet --dpkgopt=force-unsafe-io "${options[@]}" "$@" ${mirror:+"$mirror"}
}

# clean_root SUITE: prints the folder of a root with ImageMagick and GIMP, and nothing to build with.
clean_root() {
  local folder=$cache_dir/gpubox-clean-$1
  ensure_folder "$folder" bootstrap --variant=apt --include=imagemagick,gimp "$1" && echo "$folder"
}
