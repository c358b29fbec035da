/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The instruction sets that operations are built for. */
#pragma once

typedef enum {
  ENHANCE_ISA_BASELINE,
  ENHANCE_ISA_AVX2,
  ENHANCE_ISA_AVX512, /* with VBMI: Ice Lake, Zen 4 and later */
  ENHANCE_ISAS,
} EnhanceIsa;

/* The best instruction set of this processor, up to the one that GST_ENHANCE_CPU names. */
EnhanceIsa enhance_isa (void);

const char *enhance_isa_name (EnhanceIsa isa);
