/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Chooses a video encoder, and the video that it must be given. */
#pragma once

#include "container.h"

typedef struct {
  GstCaps *caps;
  gchar *encoder;      /* its description; NULL for raw video */
  const gchar *parser; /* or NULL */
  const gchar *codec;
  gboolean deinterlace, tone_map;
} Encoding;

/* For enhanced video like @source. With @hurry, no frame waits for a later one. */
gboolean encoding_choose (Encoding *encoding, const Container *container,
    const GstVideoInfo *source, const Options *options, gboolean hurry, GError **error);
void encoding_clear (Encoding *encoding);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Encoding, encoding_clear)

/* Fails unless @container can hold the codec that @options name. */
gboolean check_codec (const Container *container, const Options *options, GError **error);
gboolean is_hdr (const GstVideoInfo *info);
