/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Rectangles that come from users and metas. They may reach outside the frame. */
#pragma once

#include "core/base/picture.h"

#include <glib.h>

/* Cuts off what lies far past any frame, so that sums of coordinates cannot overflow. */
EnhanceRect gst_enhance_rect (gint64 x, gint64 y, gint64 width, gint64 height);

/* Reads "x,y,width,height". Leaves @rect alone if it fails. */
gboolean gst_enhance_rect_parse (const char *text, EnhanceRect *rect);
