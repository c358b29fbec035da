/* SPDX-License-Identifier: LGPL-2.1-or-later */

#define ENHANCE_LANES 8
#define ENHANCE_INPAINT_FILL enhance_inpaint_fill_8
#include "cpu/inpaintfill.h"
