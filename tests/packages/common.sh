# shellcheck shell=bash
# What the tests of installing share. They run on an overlay, so nothing that they install lasts.

tests_dir=$(realpath "$(dirname "${BASH_SOURCE[0]}")")

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# expect WHAT PATTERN COMMAND...: COMMAND succeeds, and a line of its output matches PATTERN.
expect() {
  local output
  output=$("${@:3}" 2>&1) || fail "$1: $output"
  grep -qE -- "$2" <<<"$output" || fail "$1: '$2' is not in: $output"
  echo "ok: $1"
}

# Starts the script again with mounts of its own, which end with it.
unshare_mounts() {
  ((EUID == 0)) || fail "$0 must run as root"
  [[ -z ${GPUBOX_TEST_UNSHARED:-} ]] || return 0
  GPUBOX_TEST_UNSHARED=1 exec unshare --mount "$0" "$@"
}

# mount_overlay LOWER: sets $root to a writable view of LOWER, and $changes to what is written.
mount_overlay() {
  mount -t tmpfs none /mnt
  root=/mnt/root changes=/mnt/changes
  mkdir "$root" "$changes" /mnt/work
  mount -t overlay none -o "lowerdir=$1,upperdir=$changes,workdir=/mnt/work" "$root"
  mount --rbind /dev "$root/dev"
  mount --rbind /proc "$root/proc"
  mount -t tmpfs none "$root/tmp"
  cp --remove-destination /etc/{resolv.conf,hosts} "$root/etc"
  mkdir "$root/tmp/home"
  cp "$tests_dir/program.c" "$root/tmp"
}

# Runs a command in the root, with none of our variables.
inside() {
  chroot "$root" /usr/bin/env -i -C /tmp PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/tmp/home \
    LANG=C.UTF-8 "$@"
}

# The three pixels of a file, as ImageMagick reads them after the given options.
print_pixels() {
  inside convert "$@" -depth 8 -channel R -separate gray:- | od -An -tu1 | xargs
}

check_program() {
  # shellcheck disable=SC2016
  expect "a C program builds through pkg-config and runs" '^30 30 30$' inside sh -c \
    'cc -Wall -Werror program.c $(pkg-config --cflags --libs gpubox) -o program && ./program'
}

# The mean square of the differences between two files, in 8-bit levels.
print_error() {
  inside convert "$1" "$2" -compose difference -composite -evaluate pow 2 \
    -format '%[fx:round(mean*255*255)]' info:
}

# The main job: a noisy PNG is denoised to a PNG, alone and in a folder.
check_denoising() {
  local noisy clean
  mkdir "$root/tmp/photos"
  inside convert rose: -resize 400% PNG24:truth.png
  inside convert truth.png -seed 1 -attenuate 0.7 +noise Gaussian PNG24:photos/a.png
  inside convert photos/a.png photos/b.jpg
  inside convert photos/a.png -process 'gpubox denoise' clean.png
  noisy=$(print_error truth.png photos/a.png) clean=$(print_error truth.png clean.png)
  ((noisy > 50 && 4 * clean < noisy)) || fail "denoise takes an error of $noisy to $clean"
  echo "ok: denoise takes an error of $noisy to $clean"

  # A zlib header names the level, and ImageMagick's own writer has another.
  LC_ALL=C grep -qaP 'IDAT\x78\x9c' "$root/tmp/clean.png" || fail "gpubox did not write the PNG"
  echo "ok: gpubox writes the PNG"

  inside gpubox run denoise photos --output web --quiet
  expect "gpubox run gives ImageMagick's pixels" "^$(inside identify -format %# clean.png)$" \
    inside identify -format %# web/a.png
  expect "gpubox run takes JPEG too" '^JPEG 280x184$' inside identify -format '%m %G' web/b.jpg
}

check_hosts() {
  local chain="box 1 light=encoded" report call quit=--quit
  echo "P2 3 1 255 0 90 0" >"$root/tmp/in.pgm"
  inside convert in.pgm PNG24:in.png
  expect "ImageMagick filters" '^30 30 30$' print_pixels in.png -process "gpubox $chain"
  inside gpubox run "$chain" in.png --output filtered --quiet
  expect "gpubox run filters" '^30 30 30$' print_pixels filtered/in.png
  inside gpubox run "$chain" in.png --output floats --hdri --quiet
  expect "gpubox run filters with HDRI" '^30 30 30$' print_pixels floats/in.png
  check_denoising

  call="(plug-in-gpubox-chain #:run-mode RUN-NONINTERACTIVE #:image image
                              #:drawables (car (gimp-image-get-layers image)) #:chain \"$chain\")
        (gimp-file-save RUN-NONINTERACTIVE image \"out.png\")"
  local load='(gimp-file-load RUN-NONINTERACTIVE "in.png")'
  if [[ $(inside gimp-console --version) == *"version 2."* ]]; then
    load='(gimp-file-load RUN-NONINTERACTIVE "in.png" "in.png")'
    call="(define layer (car (gimp-image-get-active-layer image)))
          (plug-in-gpubox-chain RUN-NONINTERACTIVE image layer \"$chain\")
          (gimp-file-save RUN-NONINTERACTIVE image layer \"out.png\" \"out.png\")"
    quit='--batch=(gimp-quit 0)'
  fi
  report=$(inside timeout 300 gimp-console -i -d -f --batch-interpreter=plug-in-script-fu-eval \
    -b "(let ((image (car $load))) $call)" "$quit" 2>&1) || fail "GIMP: $report"
  [[ -e $root/tmp/out.png ]] || fail "GIMP wrote nothing: $report"
  expect "GIMP filters" '^30 30 30$' print_pixels out.png

  inside gegl in.png -o gegl.png -- gpubox:box radius=1 light=encoded
  expect "GEGL filters" '^30 30 30$' print_pixels gegl.png

  report=$(inside gpubox info)
  [[ $report != *"NOT READY"* ]] || fail "$report"
  expect "gpubox info finds the hosts ready" '^3$' \
    sh -c "sed -nE 's/^  (ImageMagick|GIMP|GEGL).*: ready$/\1/p' | sort -u | wc -l" <<<"$report"
}

# check_removal FIND_TEST...: nothing of ours that passes the test is left.
check_removal() {
  local left
  left=$(find "$changes" -ipath '*gpubox*' ! -type c "$@")
  [[ -z $left ]] || fail "removal leaves: $left"
  echo "ok: removal leaves no file"
  expect "ImageMagick still works" '^0 90 0$' print_pixels in.png
}
