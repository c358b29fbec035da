/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A libcuda.so.1 that needs no GPU. Its device memory is the host's, and its kernels do nothing. A
 * program that is linked with it makes the plugin and GStreamer use it in place of a real one. */
#pragma once

/* Change it only while no element is at work. */
typedef struct {
  int version;           /* of CUDA, as 12020 for 12.2 */
  int capability;        /* as 75 for 7.5 */
  int load_result;       /* of cuModuleLoadData() */
  const char *too_large; /* the name of a kernel for which memory runs out */
} FakeDriver;

extern FakeDriver fake_driver;
