/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

/* Decodes the picture at @location, which must have this size, into a bitmap as
 * core/inpaint/state.h describes. A bit is set where the pixel is nearer white than black, and not
 * transparent. */
GBytes *gst_enhance_mask_load (const char *location, int width, int height, GError **error);
