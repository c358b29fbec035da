/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* From the OUTPUT argument to a sink, and the care of the files involved. */

#include "command.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Points at the last dot of the file's own name, or else at the end. */
static const gchar *
find_extension (const gchar *path)
{
  const gchar *dot = strrchr (path, '.');

  return dot && !strchr (dot, '/') ? dot : path + strlen (path);
}

gboolean
has_extension (const gchar *path, const gchar *extensions)
{
  const gchar *dot = find_extension (path);
  g_autofree gchar *lower = g_ascii_strdown (*dot ? dot + 1 : dot, -1);
  g_autofree gchar *word = g_strdup_printf (" %s ", lower);

  return strstr (extensions, word) != NULL;
}

/* "a.mp4" if that is free, else "a-2.mp4" and so on. */
static gchar *
unused_name (const gchar *path)
{
  const gchar *extension = find_extension (path);
  gchar *name = g_strdup (path);
  GStatBuf status;

  for (int number = 2; g_lstat (name, &status) == 0; number++) {
    g_free (name);
    name = g_strdup_printf ("%.*s-%d%s", (int) (extension - path), path, number, extension);
  }
  return name;
}

static gchar *
invent_name (const Input *input)
{
  g_autofree gchar *name =
      g_canonicalize_filename (input->picture_size ? "enhanced.png" : "enhanced.mp4", NULL);

  return unused_name (name);
}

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
  g_autofree gchar *name = g_filename_display_name (output->path);

  return FAIL (error, "Cannot write %s: %s", name, reason);
}

static gboolean
create_draft (Output *output, int mode, GError **error)
{
  g_autofree gchar *folder = g_path_get_dirname (output->path);
  g_autofree gchar *draft = g_build_filename (folder, "gst-enhance-XXXXXX.part", NULL);
  int file = g_mkstemp_full (draft, O_WRONLY, mode);

  if (file < 0)
    return fail_to_write (output, g_strerror (errno), error);
  g_close (file, NULL);
  output->draft = g_steal_pointer (&draft);
  return TRUE;
}

static gboolean
prepare_file (Output *output, const Input *input, GError **error)
{
  GStatBuf old, source;

  if (g_stat (output->path, &old) != 0)
    return errno == ENOENT && *output->path ? create_draft (output, 0666, error)
                                            : fail_to_write (output, g_strerror (errno), error);

  if (input->path && g_stat (input->path, &source) == 0 && source.st_dev == old.st_dev &&
      source.st_ino == old.st_ino)
    return fail_to_write (output, "it is the input; choose another name", error);
  if (S_ISDIR (old.st_mode))
    return fail_to_write (output, "it is a folder", error);
  if (g_access (output->path, W_OK) != 0)
    return fail_to_write (output, g_strerror (errno), error);
  if (!S_ISREG (old.st_mode))
    return TRUE; /* a pipe or a device is written directly */

  /* A link stays a link. */
  gchar *target = realpath (output->path, NULL);

  if (!target)
    return fail_to_write (output, g_strerror (errno), error);
  g_free (output->path);
  output->path = target;
  return create_draft (output, (int) old.st_mode & 0777, error);
}

gboolean
output_open (Output *output, const gchar *argument, const Input *input, GError **error)
{
  if (!argument) {
    output->sink = open_window ();
    if (output->sink)
      return TRUE;
    output->path = invent_name (input);
    g_printerr ("There is no display, so the result goes to %s\n", output->path);
  } else if (g_str_has_prefix (argument, "file:/")) {
    output->path = g_filename_from_uri (argument, NULL, error);
  } else {
    output->path = g_strdup (argument);
  }
  if (!output->path)
    return FALSE;

  output->container = container_choose (output->path);
  if (!prepare_file (output, input, error))
    return FALSE;
  output->sink = gst_object_ref_sink (gst_element_factory_make_full (
      "filesink", "location", output->draft ? output->draft : output->path, NULL));
  return TRUE;
}

gboolean
output_keep (Output *output, gboolean whole, GError **error)
{
  g_autofree gchar *draft = g_steal_pointer (&output->draft);

  if (!draft)
    return TRUE;

  g_autofree gchar *path = whole ? g_strdup (output->path) : unused_name (output->path);
  g_autofree gchar *name = g_filename_display_name (path);

  if (g_rename (draft, path) != 0)
    return FAIL (
        error, "Cannot write %s: %s. The result is in %s", name, g_strerror (errno), draft);
  g_print ("Wrote %s%s\n", name, whole ? "" : ", up to the error");
  return TRUE;
}

void
output_clear (Output *output)
{
  close_sink (output->sink);
  if (output->draft)
    g_unlink (output->draft);
  g_free (output->draft);
  g_free (output->path);
}
