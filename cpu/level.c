/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cpu/level.h"

#include <stdlib.h>
#include <string.h>

/* Asks for each feature that cpu/meson.build lets the compiler use. */
static EnhanceCpuLevel
supported_level (void)
{
#ifdef __x86_64__
  if (!__builtin_cpu_supports ("avx2") || !__builtin_cpu_supports ("bmi2") ||
      !__builtin_cpu_supports ("fma"))
    return ENHANCE_CPU_BASELINE;
  if (!__builtin_cpu_supports ("avx512bw") || !__builtin_cpu_supports ("avx512dq") ||
      !__builtin_cpu_supports ("avx512vl") || !__builtin_cpu_supports ("avx512vbmi"))
    return ENHANCE_CPU_AVX2;
  return ENHANCE_CPU_AVX512;
#else
  return ENHANCE_CPU_BASELINE;
#endif
}

EnhanceCpuLevel
enhance_cpu_level (void)
{
  const char *limit = getenv ("GST_ENHANCE_CPU");
  EnhanceCpuLevel best = supported_level ();

  for (EnhanceCpuLevel level = ENHANCE_CPU_BASELINE; limit && level < best; level++)
    if (strcmp (limit, enhance_cpu_level_name (level)) == 0)
      return level;
  return best;
}

const char *
enhance_cpu_level_name (EnhanceCpuLevel level)
{
  static const char *const names[ENHANCE_CPU_LEVELS] = { "baseline", "avx2", "avx512" };

  return names[level];
}
