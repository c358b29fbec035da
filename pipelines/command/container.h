/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The kinds of output, and what each can hold. */
#pragma once

#include "command.h"

typedef enum {
  SINK_FILE,
  SINK_PICTURE,
  SINK_STANDARD_OUTPUT,
  SINK_WINDOW, /* this and the rest show frames at their time */
  SINK_V4L2,
  SINK_PIPEWIRE,
  SINK_RTSP,
  SINK_HLS,
  SINK_SRT,
  SINK_RTMP,
} SinkKind;

typedef struct {
  SinkKind sink;
  const gchar *names;       /* extensions or URI schemes, for is_one_of() */
  const gchar *codecs;      /* likewise, the default first; NULL for raw video */
  const gchar *muxer;       /* or NULL */
  const gchar *sound;       /* the encoder, or NULL if it has no sound */
  const gchar *unseekable;  /* more properties of the muxer, where it cannot go back */
  const gchar *seekable;    /* and where it can */
  gboolean keeps;           /* sound and subtitles that the muxer takes are copied */
  gboolean hdr, fields;     /* players show these rightly from it */
  GstVideoColorRange range; /* if set, readers assume it, and the matrix of BT.601 */
  gboolean steady;          /* it stores a rate, and no times */
} Container;

/* These return NULL if there is none. */
const Container *container_for_path (const gchar *path);
const Container *container_for_scheme (const gchar *scheme);
const Container *container_for_sink (SinkKind sink);

gboolean container_is_mp4 (const Container *container);
/* Whether a stream of sound or subtitles can go into it as it is. */
gboolean container_takes (const Container *container, const GstCaps *caps);
