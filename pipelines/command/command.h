/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* gst-enhance: a file, URI or camera in; a window or a file out.
 *
 * Pipeline descriptions hold constants only. What the user typed is set as a property. */
#pragma once

#include <gst/video/video.h>

#define COMMAND_ERROR g_quark_from_static_string ("gst-enhance")

/* Sets @error from a printf format, and is FALSE. */
#define FAIL(error, ...) (g_set_error (error, COMMAND_ERROR, 0, __VA_ARGS__), FALSE)

/* input.c */

typedef struct {
  gchar *uri;  /* NULL for the demonstration scene */
  gchar *path; /* NULL unless the input is in the file system */
  gboolean camera;
  guint picture_size; /* bytes; 0 unless the input is the file of a still picture */
  gint unpaced;       /* atomic: frames are due as they arrive, from a local or an HTTP camera */
} Input;

gboolean input_parse (Input *input, const gchar *argument, GError **error);
/* Returns a decodebin in @pipeline: it adds a raw pad per stream, then emits no-more-pads. */
GstElement *input_add (Input *input, GstBin *pipeline, GError **error);
void input_clear (Input *input);

/* camera.c */

/* Returns NULL if none of @modes is video in system memory. */
GstCaps *camera_choose_mode (const GstCaps *modes);

/* compare.c */

/* Registers "sidebyside", which joins the frames of its pads "before" and "after". */
void compare_register (void);

/* container.c */

typedef struct {
  const gchar *extensions;
  const gchar *muxer; /* NULL for a still picture */
  const gchar *video, *audio;
  GstVideoColorRange range; /* if set, readers assume it, and the matrix of BT.601 */
  gboolean steady;          /* it stores a rate, and no times */
} Container;

const Container *container_choose (const gchar *path);
gboolean container_has_h264 (const Container *container);
gboolean container_has_yuv (const Container *container);
/* What its encoder must be given, for decoded video like @source. */
GstCaps *container_video_caps (const Container *container, const GstVideoInfo *source);

/* output.c */

typedef struct {
  GstElement *sink;
  const Container *container; /* NULL for a window */
  gchar *path;
  gchar *draft; /* written first, so that a failure leaves the file at @path alone */
} Output;

/* @extensions are in lower case, each between spaces. */
gboolean has_extension (const gchar *path, const gchar *extensions);

gboolean output_open (Output *output, const gchar *argument, const Input *input, GError **error);
/* Gives the draft its name. One that is not @whole never replaces a file. */
gboolean output_keep (Output *output, gboolean whole, GError **error);
void output_clear (Output *output);

/* branches.c */

typedef struct {
  Input input;
  Output output;
  gboolean compare;
  gchar *preset;

  GstElement *pipeline;
  GstElement *filters; /* a bin that holds "denoiser" and "equaliser" */
  GstElement *muxer;
  gint frames, dropped; /* atomic */

  GMutex lock;    /* for the rest */
  GList *streams; /* the decoder's pads, in the order of the input */
  GList *heads;   /* the first pad of each branch */
  gboolean linked;
} Command;

gboolean branches_prepare (Command *command, GError **error);
/* Ends every branch at its head, from any thread and without waiting. */
void branches_finish (Command *command);
void branches_clear (Command *command);

/* playback.c */

/* Runs the pipeline to its end, keeps the output and prints the summary. */
gboolean playback_run (Command *command, GError **error);
