/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An operation on the CPU. Its file is compiled once per instruction set. */
#pragma once

#include "core/base/job.h"

#define ENHANCE_MAX_THREADS 64

typedef struct {
  size_t state_size;
  /* @state is zeroed. It is called twice; see core/base/arena.h. Pages cost nothing until they are
   * touched, so take scratch space for ENHANCE_MAX_THREADS. */
  void (*open) (void *state, const EnhanceSetup *setup);
  /* The result must not depend on @threads, which may change from job to job. */
  void (*process) (void *state, const EnhanceJob *job, int threads);
} EnhanceCpuOperation;

/* ENHANCE_CPU_SYMBOL gives a name the suffix of the instruction set being compiled. */
#define ENHANCE_CPU_JOIN(name, isa) name##_##isa
#define ENHANCE_CPU_EXPAND(name, isa) ENHANCE_CPU_JOIN (name, isa)
#define ENHANCE_CPU_SYMBOL(name) ENHANCE_CPU_EXPAND (name, ENHANCE_ISA)

/* Lists an operation's builds in the order of EnhanceIsa. */
#ifdef __x86_64__
#define ENHANCE_CPU_BUILDS(prefix, name) \
  prefix name##_baseline, prefix name##_avx2, prefix name##_avx512
#else
#define ENHANCE_CPU_BUILDS(prefix, name) prefix name##_baseline
#endif
