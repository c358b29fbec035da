/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The meta in which a frame's fractions (core/base/fractions.h) travel from one of our elements to
 * the next. An element that can use them says so in the allocation query. The frame itself stays
 * plain video, so the caps do not change, and whatever lies between the two sees nothing new. */
#pragma once

#include <gst/gst.h>

GType gst_enhance_fractions_api_type (void);

/* Takes @fractions, a buffer with the caps of @frame, which must be writable and complete. */
void gst_enhance_fractions_attach (GstBuffer *frame, GstBuffer *fractions);

/* Returns a new reference, or NULL if @frame has no fractions or has been changed since. */
GstBuffer *gst_enhance_fractions_get (GstBuffer *frame);
