/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Built for the same GPUs as every other kernel, so it loads wherever they do. */
extern "C" __global__ void
probe (void)
{
}
