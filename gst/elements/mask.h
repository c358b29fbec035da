/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

/* Decodes the picture at @location, which must have this size, into a bitmap as
 * core/inpaint/state.h describes. docs/inpaint.md says which pixels are holes. */
GBytes *gst_enhance_mask_load (const char *location, int width, int height, GError **error);
gboolean gst_enhance_mask_is_empty (GBytes *mask);
