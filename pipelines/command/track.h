/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A stream of the outputs. It outlives any connection to the input. The caller does the locking. */
#pragma once

#include "decoder.h"

typedef struct {
  StreamKind kind;
  GstCaps *caps;      /* the latest */
  GstTagList *tags;   /* or NULL */
  Stream *stream;     /* that feeds it now, or NULL */
  GstElement *source; /* its appsrc; NULL until the outputs are there */
  GQueue early;       /* buffers that came before the source */
  GstClockTime start; /* of the latest buffer */
  GstClockTime end;   /* of all that has been sent */
  gboolean ended;
} Track;

Track *track_new (StreamKind kind, GstCaps *caps);
void track_free (gpointer data);

void track_attach (Track *track, GstElement *source);
/* Takes @buffer. It never blocks, so it is not for video. */
void track_send (Track *track, GstBuffer *buffer);
/* Says that there is nothing before @time, so that a muxer does not wait for it. */
void track_skip_to (Track *track, GstClockTime time);
void track_end (Track *track);

/* A black frame for a track of video. */
GstBuffer *track_blank_frame (const Track *track);
