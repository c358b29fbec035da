/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The instruction sets that operations are built for. */
#pragma once

typedef enum {
  ENHANCE_CPU_BASELINE,
  ENHANCE_CPU_AVX2,
  ENHANCE_CPU_AVX512, /* with VBMI: Ice Lake, Zen 4 and later */
  ENHANCE_CPU_LEVELS,
} EnhanceCpuLevel;

/* The best level of this processor, up to the one that GST_ENHANCE_CPU names. */
EnhanceCpuLevel enhance_cpu_level (void);

const char *enhance_cpu_level_name (EnhanceCpuLevel level);
