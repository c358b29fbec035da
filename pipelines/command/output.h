/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* From an OUTPUT argument to a place to write, and the care of the files involved. */
#pragma once

#include "container.h"
#include "relay.h"
#include "server.h"

typedef struct {
  const Container *container;
  const Options *options;
  gchar *target;      /* a path, a URI, a PipeWire node's name, or a window's sink */
  gboolean seekable;  /* it is an ordinary file, and no pipe or device */
  int descriptor;     /* of standard output */
  GstElement *window; /* keeps the display open */
  Server *server;

  gchar *sink_name, *sound_sink_name; /* in the pipeline; the second only for a server */
  const gchar *codec;
  GstElement *sink;
  gboolean drafting; /* what is written gets its name at the end */

  GMutex lock;    /* for the next, which segments change on a streaming thread */
  gchar *writing; /* the file, if any */
  gboolean live;
} Output;

/* Checks all that can be known before the input is opened, and creates nothing. @argument is NULL
 * for a window. */
Output *output_new (
    const gchar *argument, const Input *input, const Options *options, GError **error);
void output_free (gpointer data);

/* Creates its file, and connects it to its sink in @pipeline. */
gboolean output_start (
    Output *output, GstBin *pipeline, const Programme *programme, GError **error);
/* From any thread: makes what has been written outlast a power cut. */
void output_flush (Output *output);
/* Takes the frame of a picture, so the pipeline must not have stopped. */
gboolean output_save_picture (Output *output, const Input *input, GError **error);
/* Gives the file its name. One that is not @whole never replaces another. */
gboolean output_keep (
    Output *output, const Input *input, const Programme *programme, gboolean whole, GError **error);
