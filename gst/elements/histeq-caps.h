/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include <gst/gst.h>

/* histeq's GstEnhanceFilter.transform_caps. */
GstCaps *gst_enhance_histeq_transform_caps (
    gconstpointer settings, GstPadDirection direction, GstCaps *caps);
