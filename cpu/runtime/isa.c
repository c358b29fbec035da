/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cpu/runtime/isa.h"

#include <stdlib.h>
#include <string.h>

/* Asks for each feature that cpu/meson.build lets the compiler use. */
static EnhanceIsa
supported_isa (void)
{
#ifdef __x86_64__
  if (!__builtin_cpu_supports ("avx2") || !__builtin_cpu_supports ("bmi2") ||
      !__builtin_cpu_supports ("fma"))
    return ENHANCE_ISA_BASELINE;
  if (!__builtin_cpu_supports ("avx512bw") || !__builtin_cpu_supports ("avx512dq") ||
      !__builtin_cpu_supports ("avx512vl") || !__builtin_cpu_supports ("avx512vbmi"))
    return ENHANCE_ISA_AVX2;
  return ENHANCE_ISA_AVX512;
#else
  return ENHANCE_ISA_BASELINE;
#endif
}

EnhanceIsa
enhance_isa (void)
{
  const char *limit = getenv ("GST_ENHANCE_CPU");
  EnhanceIsa best = supported_isa ();

  for (EnhanceIsa isa = ENHANCE_ISA_BASELINE; limit && isa < best; isa++)
    if (strcmp (limit, enhance_isa_name (isa)) == 0)
      return isa;
  return best;
}

const char *
enhance_isa_name (EnhanceIsa isa)
{
  static const char *const names[ENHANCE_ISAS] = { "baseline", "avx2", "avx512" };

  return names[isa];
}
