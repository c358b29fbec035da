/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What stock elements lose of an MP4 or QuickTime file: its date, place and chapters. */
#pragma once

#include "command.h"

typedef struct {
  GstClockTime duration;
  gboolean cut_short;                      /* its last box runs past the end of the file */
  guint64 duration_offset, duration_bytes; /* of that field in the file */
  GBytes *user_data;                       /* the movie's udta and meta boxes, whole */
  GstToc *chapters;                        /* or NULL */
} Mp4;

/* Returns NULL for any other kind of file. */
Mp4 *mp4_read (const gchar *path);
void mp4_free (Mp4 *mp4);

/* Adds to the finished file at @path the @source's user data, or else the @chapters, and the @date.
 * Each may be NULL. */
gboolean mp4_annotate (
    const gchar *path, const Mp4 *source, const GstToc *chapters, GDateTime *date, GError **error);
