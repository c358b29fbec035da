# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash

_gst_enhance() {
  local word=$2 choices

  case $3 in
  -p | --preset) choices=$("$1" --list-presets | cut -f 1) ;;
  --codec) choices='h264 h265 vp8 vp9' ;;
  --set) choices='wavelet. histeq. inpaint.' && compopt -o nospace ;;
  *) [[ $word != -* ]] || choices=$("$1" --help | grep -o -- ' --[a-z-]*') ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "${choices-}" -- "$word")
}

complete -o default -F _gst_enhance gst-enhance
