/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/denoise/encode.h"
#include "core/denoise/infer.h"
#include "cpu/denoise/passes.h"

void
enhance_network_encode (const EnhanceDenoiseField *field, int c)
{
  const EnhanceMeteredComponent *metered = &field->meter.components[c];
  EnhanceEncodeWork work;

  for (int index = 0; index < metered->patches_x * metered->patches_y; index++)
    enhance_denoise_encode (field, c, index, &work);
}

void
enhance_network_infer (const EnhanceDenoiseField *field, int c)
{
  EnhanceInferWork work;

  enhance_denoise_infer (field, c, &work);
}
