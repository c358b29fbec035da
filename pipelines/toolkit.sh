# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash

# Finds or fetches a CUDA compiler. Sourced by setup.sh, which has root and apt_install.

toolkit=${root:?}/build-toolkit
# The oldest CUDA whose whole compiler is on PyPI, so that it suits the most drivers.
toolkit_version=13000
toolkit_wheels=(nvidia-{cuda-nvcc,cuda-crt,nvvm}'==13.0.88' nvidia-cuda-runtime==13.0.96
  nvidia-{cuda-cccl,nvtx}'==13.0.85')

# Looks where meson.build does.
find_nvcc() {
  PATH=$PATH:/usr/local/cuda/bin:$toolkit/nvidia/cu13/bin type -P nvcc
}

# Prints 12020 for a driver of CUDA 12.2, and fails without a driver.
driver_version() {
  python3 -c 'import ctypes
version = ctypes.c_int()
ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version))
print(version.value)' 2>/dev/null
}

# Fails if there is no driver, or no compiler to be had for it.
fetch_toolkit() {
  local version
  version=$(driver_version) || return

  if ((version < toolkit_version)); then
    echo "To use the GPU, install CUDA 12's nvcc, or NVIDIA's driver 580 or later." \
      "This driver is for CUDA $((version / 1000)).$((version % 1000 / 10))."
    return 1
  fi
  echo "There is an NVIDIA driver but no nvcc. Fetching CUDA 13.0's from PyPI (126 MB) into $toolkit."
  if ! { apt_install python3-pip &&
    /usr/bin/python3 -m pip install --quiet --root-user-action=ignore --no-deps --upgrade \
      --target "$toolkit" "${toolkit_wheels[@]}"; }; then
    echo "That failed, so this build is for the CPU. The next run tries again."
    return 1
  fi
}
