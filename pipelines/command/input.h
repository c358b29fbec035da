/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* From the INPUT argument to decoded streams. */
#pragma once

#include "mp4.h"
#include "picture.h"
#include "plan.h"

typedef struct {
  gchar *uri;  /* NULL for the demonstration scene */
  gchar *path; /* NULL unless the input is in the file system */
  gboolean camera;
  GstCaps *mode; /* a camera's, once it has been opened */
  Picture *picture;
  Mp4 *mp4;
  GError *damage; /* what is known to be missing before a frame has been read */
} Input;

gboolean input_open (Input *input, const gchar *argument, GError **error);
void input_clear (Input *input);

/* Whether its kind of URI says that frames come in real time. */
gboolean input_is_live (const Input *input);
/* Returns a decodebin in @pipeline: it adds a pad per stream, then emits no-more-pads. */
GstElement *input_add (Input *input, GstBin *pipeline, GError **error);
/* Shows the same as gst-launch-1.0 would have it, under the name "input". */
void input_show (const Input *input, Plan *plan);

/* camera.c */

/* Returns NULL if none of @modes is video in system memory. */
GstCaps *camera_choose_mode (const GstCaps *modes);
void camera_list (void);
