/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Lets a kernel start while the one before it is finishing, which hides a launch's microseconds.
 * See EnhanceCudaGrid.early. Before Hopper, kernels run one after another and these do nothing. */
#pragma once

#include "core/base/portable.h"

/* The next kernel may start, once every block has called this or ended. */
ENHANCE_INLINE void
enhance_admit_next (void)
{
#if __CUDA_ARCH__ >= 900
  asm volatile ("griddepcontrol.launch_dependents;");
#endif
}

/* Waits until the kernel before has ended and its writes are visible. Read those with ordinary
 * loads: the compiler may move __ldg() above this. */
ENHANCE_INLINE void
enhance_await_previous (void)
{
#if __CUDA_ARCH__ >= 900
  asm volatile ("griddepcontrol.wait;" ::: "memory");
#endif
}

/* Starts bringing a line into the first-level cache, for use after the wait. */
ENHANCE_INLINE void
enhance_prefetch (const void *address)
{
  asm volatile ("prefetch.global.L1 [%0];" ::"l"(address));
}

/* Waits for the kernel before, and only then admits the next: blocks that wait any longer would
 * just take room. */
ENHANCE_INLINE void
enhance_take_turn (void)
{
  enhance_await_previous ();
  enhance_admit_next ();
}
