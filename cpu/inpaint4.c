/* SPDX-License-Identifier: LGPL-2.1-or-later */

#define ENHANCE_LANES 4
#define ENHANCE_INPAINT_FILL enhance_inpaint_fill_4
#include "cpu/inpaintfill.h"
