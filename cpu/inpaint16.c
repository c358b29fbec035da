/* SPDX-License-Identifier: LGPL-2.1-or-later */

#define ENHANCE_LANES 16
#define ENHANCE_INPAINT_FILL enhance_inpaint_fill_16
#include "cpu/inpaintfill.h"
