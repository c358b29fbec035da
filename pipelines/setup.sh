# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash

# Sourced by pipelines/enhance, tests/run and .ci/run. It writes to standard error only.

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
# shellcheck source=pipelines/toolkit.sh
source "$root/pipelines/toolkit.sh"
# shellcheck disable=SC2034 # for the scripts that source this
test_packages=(ffmpeg xvfb libimage-exiftool-perl libvips-tools python3-gi python3-numpy gir1.2-gst-rtsp-server-1.0)

# apt_install PACKAGE...: those that are missing.
apt_install() {
  local package missing=() sudo=()

  if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get. It needs its own equivalents of: $*"
    return
  fi
  for package in "$@"; do
    # shellcheck disable=SC2016 # dpkg-query's own variable
    [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) == *[ih]i\ * ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing missing packages: ${missing[*]}"
  ((EUID == 0)) || sudo=(sudo)
  # One unreachable source fails the update, yet the others may have all that is needed.
  "${sudo[@]}" apt-get -q update || true
  if ! "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -q install -y --no-install-recommends "${missing[@]}"; then
    echo "Could not install them. As root, run: apt-get install ${missing[*]}"
    return 1
  fi
}

# install_packages [PACKAGE...]: what the plugin and gst-enhance need, and these too.
# The names are the same on Debian 12 and Ubuntu 24.04.
install_packages() {
  # Without dpkg-dev, meson would install into /usr/lib64, where GStreamer does not look.
  apt_install gcc libc6-dev dpkg-dev meson ninja-build pkgconf \
    libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev libgstrtspserver-1.0-dev libvips-dev \
    gstreamer1.0-{tools,x,libav} gstreamer1.0-plugins-{base,good,bad,ugly} "$@" || return
  if find_nvcc >/dev/null || fetch_toolkit; then
    apt_install g++ libgstreamer-plugins-bad1.0-dev
  fi
} >&2 </dev/null

# build DIRECTORY [MESON_OPTION...]: the options count when the directory is new.
build() {
  local directory=$1 nvcc
  shift
  nvcc=$(find_nvcc) || true

  if [[ ! -f $directory/build.ninja ]]; then
    meson setup "$@" "$directory" "$root"
  elif [[ $nvcc != "$(cat "$directory/nvcc-path" 2>/dev/null)" ]]; then
    meson setup --reconfigure "$directory" "$root"
  fi
  echo "$nvcc" >"$directory/nvcc-path"
  if [[ $(ninja -C "$directory" -n) != *"no work to do"* ]]; then
    ninja -C "$directory"
  fi
} >&2 </dev/null

# use_build DIRECTORY: lets GStreamer find the plugin and the presets there.
use_build() {
  export GST_PLUGIN_PATH=$1/gst${GST_PLUGIN_PATH:+:$GST_PLUGIN_PATH}
  export GST_PRESET_PATH=$1/pipelines/presets${GST_PRESET_PATH:+:$GST_PRESET_PATH}
}
