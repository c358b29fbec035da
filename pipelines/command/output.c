/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <gst/app/gstappsink.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define V4L2_MAJOR 81
#define DEFAULT_NODE "gst-enhance"

static void
close_sink (GstElement *sink)
{
  if (sink) {
    gst_element_set_state (sink, GST_STATE_NULL);
    gst_object_unref (sink);
  }
}

/* autovideosink would succeed without a display, and show nothing. */
static GstElement *
open_window (void)
{
  /* The best is last. The others stay open meanwhile, as an X server with no clients resets. */
  static const struct {
    const gchar *name, *variable;
  } sinks[] = {
    { "ximagesink", "DISPLAY" },
    { "waylandsink", "WAYLAND_DISPLAY" },
    { "xvimagesink", "DISPLAY" },
  };
  GstElement *best = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (sinks); i++) {
    GstElement *sink =
        g_getenv (sinks[i].variable) ? gst_element_factory_make (sinks[i].name, NULL) : NULL;
    gboolean works = sink &&
        gst_element_set_state (gst_object_ref_sink (sink), GST_STATE_READY) ==
            GST_STATE_CHANGE_SUCCESS;

    close_sink (works ? best : sink);
    if (works)
      best = sink;
  }
  return best;
}

static gboolean
fail_to_write (const Output *output, const gchar *reason, GError **error)
{
  g_autofree gchar *name = g_filename_display_name (output->target);

  return FAIL (error, "Cannot write %s: %s", name, reason);
}

static gboolean
is_segmented (const Output *output)
{
  return output->options->segment > 0 && output->container->sink == SINK_FILE;
}

static gboolean
has_old_segments (const Output *output)
{
  g_autofree gchar *first = g_strdup_printf (
      "%.*s-0000.ts", (int) (find_extension (output->target) - output->target), output->target);

  return output->container->sink == SINK_HLS && g_file_test (first, G_FILE_TEST_EXISTS);
}

static gboolean
check_path (Output *output, const Input *input, GError **error)
{
  g_autofree gchar *folder = g_path_get_dirname (output->target);
  GStatBuf old, source;
  gboolean exists = g_stat (output->target, &old) == 0;

  if (!exists && (errno != ENOENT || g_access (folder, W_OK) != 0))
    return fail_to_write (output, g_strerror (errno), error);
  if (exists && input->path && g_stat (input->path, &source) == 0 && source.st_dev == old.st_dev &&
      source.st_ino == old.st_ino)
    return fail_to_write (output, "it is the input; choose another name", error);
  if (exists && S_ISDIR (old.st_mode))
    return fail_to_write (output, "it is a folder, which needs --output-dir", error);

  output->seekable = !exists || S_ISREG (old.st_mode);
  output->container = exists && S_ISCHR (old.st_mode) && major (old.st_rdev) == V4L2_MAJOR
      ? container_for_sink (SINK_V4L2)
      : container_for_path (output->target);
  /* A pipe or a device needs no extension. */
  if (!output->container && !output->seekable)
    output->container = container_for_path (".ts");
  if (!output->container)
    return fail_to_write (
        output, "its extension names no format that can be written; see --help", error);
  if (is_segmented (output))
    return TRUE;
  if (!exists)
    return output->options->overwrite || !has_old_segments (output) ||
        fail_to_write (output, "its segments exist; --overwrite replaces them", error);
  if (output->seekable && !output->options->overwrite && !output->options->print)
    return fail_to_write (output, "it exists; --overwrite replaces it", error);
  return g_access (output->target, W_OK) == 0 || fail_to_write (output, g_strerror (errno), error);
}

static gboolean
choose_window (Output *output, const Input *input, GError **error)
{
  output->window = open_window ();
  if (output->window) {
    output->container = container_for_sink (SINK_WINDOW);
    output->target = g_strdup (GST_OBJECT_NAME (gst_element_get_factory (output->window)));
    return TRUE;
  }

  g_autofree gchar *name =
      g_canonicalize_filename (input->picture ? "enhanced.png" : "enhanced.mp4", NULL);

  output->target = unused_name (name);
  g_printerr ("There is no display, so the result goes to %s\n", output->target);
  return check_path (output, input, error);
}

static gboolean
choose (Output *output, const gchar *argument, const Input *input, GError **error)
{
  const gchar *scheme = g_uri_peek_scheme (argument);
  const Container *named = scheme ? container_for_scheme (scheme) : NULL;
  const gchar *rest = named ? argument + strlen (scheme) + 1 : NULL;

  if (g_str_equal (argument, "-")) {
    /* Whatever a library prints from here on goes to standard error. */
    output->container = container_for_sink (SINK_STANDARD_OUTPUT);
    output->descriptor = output->options->print ? STDOUT_FILENO : dup (STDOUT_FILENO);
    return output->options->print || dup2 (STDERR_FILENO, STDOUT_FILENO) >= 0;
  }
  if (named && (named->sink == SINK_PIPEWIRE || g_str_has_prefix (rest, "//"))) {
    output->container = named;
    output->target = g_strdup (named->sink == SINK_PIPEWIRE ? (*rest ? rest : DEFAULT_NODE)
            : named->sink == SINK_V4L2                      ? rest + 2
                                                            : argument);
    return named->sink != SINK_RTSP || (output->server = server_new (argument, error));
  }
  if (g_str_has_prefix (argument, "file:/"))
    output->target = g_filename_from_uri (argument, NULL, error);
  else if (scheme && g_str_has_prefix (argument + strlen (scheme), "://"))
    return FAIL (error, "Cannot write to a URI that starts with %s; see --help", scheme);
  else
    output->target = g_strdup (argument);
  return output->target && check_path (output, input, error);
}

Output *
output_new (const gchar *argument, const Input *input, const Options *options, GError **error)
{
  Output *output = g_new0 (Output, 1);

  output->options = options;
  if (!(argument ? choose (output, argument, input, error) : choose_window (output, input, error)))
    g_clear_pointer (&output, output_free);
  return output;
}

void
output_free (gpointer data)
{
  Output *output = data;

  if (output->writing && !is_segmented (output))
    g_unlink (output->writing);
  g_clear_pointer (&output->server, server_free);
  gst_clear_object (&output->sink);
  close_sink (output->window);
  g_mutex_clear (&output->lock);
  g_free (output->writing);
  g_free (output->sink_name);
  g_free (output->sound_sink_name);
  g_free (output->target);
  g_free (output);
}

/* A recording is written under its own name, where it is found after a crash. Anything else is a
 * draft until it is whole. */
static gboolean
create_file (Output *output, GError **error)
{
  GStatBuf old;
  gboolean exists = g_stat (output->target, &old) == 0;

  /* A link stays a link. */
  if (exists) {
    g_autofree gchar *given = g_steal_pointer (&output->target);

    output->target = realpath (given, NULL) ?: g_strdup (given);
  }

  g_autofree gchar *folder = g_path_get_dirname (output->target);
  g_autofree gchar *draft =
      g_strconcat (folder, "/unfinished-XXXXXX", find_extension (output->target), NULL);

  output->drafting = exists || !output->live;

  int file = output->drafting
      ? g_mkstemp_full (draft, O_WRONLY, exists ? (int) old.st_mode & 0777 : 0666)
      : g_open (output->target, O_WRONLY | O_CREAT | O_EXCL, 0666);

  if (file < 0)
    return fail_to_write (output, g_strerror (errno), error);
  g_close (file, NULL);
  output->writing = g_strdup (output->drafting ? draft : output->target);
  return TRUE;
}

static void
flush_path (const gchar *path)
{
  int file = path ? g_open (path, O_RDONLY, 0) : -1;

  if (file >= 0) {
    g_fsync (file);
    g_close (file, NULL);
  }
}

void
output_flush (Output *output)
{
  g_mutex_lock (&output->lock);

  g_autofree gchar *path = g_strdup (output->writing);

  g_mutex_unlock (&output->lock);
  flush_path (path);
}

/* A recording's segments are named by their start, and a stored input's by number. */
static gchar *
name_segment (GstElement *splitter, guint number, Output *output)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();
  g_autofree gchar *mark = output->live ? g_date_time_format (now, "%Y%m%d-%H%M%S")
                                        : g_strdup_printf ("%04u", number + 1);
  const gchar *extension = find_extension (output->target);
  g_autofree gchar *name = g_strdup_printf (
      "%.*s-%s%s", (int) (extension - output->target), output->target, mark, extension);

  output_flush (output);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&output->lock);

  g_free (output->writing);
  output->writing = unused_name (name);
  return g_strdup (output->writing);
}

gboolean
output_start (Output *output, GstBin *pipeline, const Programme *programme, GError **error)
{
  SinkKind kind = output->container->sink;
  g_autoptr (GstElement) sound =
      output->sound_sink_name ? gst_bin_get_by_name (pipeline, output->sound_sink_name) : NULL;

  output->live = programme->live && kind == SINK_FILE;
  output->sink = gst_bin_get_by_name (pipeline, output->sink_name);
  if (kind == SINK_RTSP) {
    server_start (output->server, output->codec, output->sink, sound);
  } else if (is_segmented (output)) {
    g_signal_connect (output->sink, "format-location", G_CALLBACK (name_segment), output);
  } else if (kind == SINK_FILE || kind == SINK_PICTURE) {
    if (output->seekable && !create_file (output, error))
      return FALSE;
    if (kind == SINK_FILE)
      g_object_set (output->sink, "location", output->writing ?: output->target, NULL);
  }
  return TRUE;
}

gboolean
output_save_picture (Output *output, const Input *input, GError **error)
{
  g_autoptr (GstSample) frame = gst_app_sink_try_pull_sample (GST_APP_SINK (output->sink), 0);
  g_autoptr (GBytes) picture = frame
      ? picture_write (frame, input->picture, output->target, output->options->quality, error)
      : NULL;
  gsize size;

  if (!frame)
    return FAIL (error, "The input has no frames");
  if (!picture)
    return FALSE;

  gconstpointer bytes = g_bytes_get_data (picture, &size);
  FILE *file = g_fopen (output->writing ?: output->target, "wb");
  gboolean written = file && fwrite (bytes, 1, size, file) == size;

  if ((!file || fclose (file) == 0) && written)
    return TRUE;
  fail_to_write (output, g_strerror (errno), error);
  /* Part of a picture is of no use. */
  if (output->writing && truncate (output->writing, 0) != 0)
    g_unlink (output->writing);
  return FALSE;
}

gboolean
output_keep (
    Output *output, const Input *input, const Programme *programme, gboolean whole, GError **error)
{
  GStatBuf status;

  if (is_segmented (output)) {
    output_flush (output);
    return TRUE;
  }
  if (!output->writing || g_stat (output->writing, &status) != 0 || status.st_size == 0)
    return TRUE;

  g_autofree gchar *written = g_steal_pointer (&output->writing);
  g_autofree gchar *path = !output->drafting || (whole && output->options->overwrite)
      ? g_strdup (output->target)
      : unused_name (output->target);
  g_autofree gchar *name = g_filename_display_name (path);
  g_autoptr (GDateTime) date = programme_date (programme);
  gboolean annotated = !whole || !container_is_mp4 (output->container) ||
      mp4_annotate (written, input->mp4, programme->chapters, date, error);

  flush_path (written);
  if (g_rename (written, path) != 0) {
    g_clear_error (error);
    return FAIL (
        error, "Cannot write %s: %s. The result is in %s", name, g_strerror (errno), written);
  }
  g_print ("Wrote %s%s\n", name, whole ? "" : ", which is not complete");
  return annotated;
}
