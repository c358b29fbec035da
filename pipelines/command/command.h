/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* gst-enhance: what all of its files share.
 *
 * A job has two pipelines. One decodes the input, and may be replaced when a camera goes away; the
 * other enhances and writes, and stays up. relay.c passes the streams from one to the other. */
#pragma once

#include <gst/video/video.h>

#define COMMAND_ERROR g_quark_from_static_string ("gst-enhance")

/* Sets @error from a printf format, and is FALSE. */
#define FAIL(error, ...) (g_set_error (error, COMMAND_ERROR, 0, __VA_ARGS__), FALSE)

/* The filters' limit, in pixels. */
#define MAX_SIDE 16384

/* main.c describes each. */
typedef struct {
  gboolean overwrite, compare, sdr, denoise, tone, hardware, reconnect, print;
  gchar *preset, *codec;
  GStrv settings, rectangles;
  gdouble strength; /* negative if not given */
  gint quality;     /* 0 if not given */
  gint segment;     /* seconds, or 0 */
} Options;

/* @words are in lower case, each between spaces. Case does not count in @word. */
gboolean is_one_of (const gchar *word, const gchar *words);
/* Points at the last dot of the file's own name, or else at the end. */
const gchar *find_extension (const gchar *path);
gboolean has_extension (const gchar *path, const gchar *extensions);
/* "a.mp4" if that is free, else "a-2.mp4" and so on. */
gchar *unused_name (const gchar *path);

/* Overwrites with asterisks whatever is secret in the URIs of @text. */
void hide_secrets (gchar *text);
/* From now on, nothing that is printed has a secret in it. */
void hide_secrets_in_messages (void);
/* The same for GStreamer's debug log, once that has started. */
void hide_secrets_in_logs (void);

/* The text of an error message, with its cause where it gives one. */
GError *error_from_message (GstMessage *message);
gboolean check_size (gint width, gint height, GError **error);
