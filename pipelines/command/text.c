/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Names, secrets and messages. */

#include "command.h"

#include <glib/gstdio.h>
#include <string.h>

/* After a user's name; as a parameter; and an RTMP stream's key, which ends its path. */
#define SECRETS                                                         \
  "://[^\\s/:]*:\\K[^\\s]+(?=@)|"                                       \
  "[?&_](?i:password|passphrase|passwd|pass|pwd|token)=\\K[^\\s&'\"]+|" \
  "rtmps?://[^\\s/]+/[^\\s/]+/\\K[^\\s'\"]+"

gboolean
is_one_of (const gchar *word, const gchar *words)
{
  g_autofree gchar *lower = g_ascii_strdown (word, -1);
  g_autofree gchar *spaced = g_strdup_printf (" %s ", lower);

  return !strchr (word, ' ') && strstr (words, spaced);
}

const gchar *
find_extension (const gchar *path)
{
  const gchar *dot = strrchr (path, '.');

  return dot && !strchr (dot, '/') ? dot : path + strlen (path);
}

gboolean
has_extension (const gchar *path, const gchar *extensions)
{
  const gchar *dot = find_extension (path);

  return *dot && is_one_of (dot + 1, extensions);
}

gchar *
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

void
hide_secrets (gchar *text)
{
  static GRegex *secrets;

  if (g_once_init_enter (&secrets))
    g_once_init_leave (&secrets, g_regex_new (SECRETS, G_REGEX_RAW, 0, NULL));

  g_autofree gchar *original = g_strdup (text);
  g_autoptr (GMatchInfo) match = NULL;
  gint start, end;

  for (g_regex_match (secrets, original, 0, &match); g_match_info_matches (match);
      g_match_info_next (match, NULL))
    if (g_match_info_fetch_pos (match, 0, &start, &end))
      memset (text + start, '*', (gsize) (end - start));
}

static void
print_to (FILE *file, const gchar *text)
{
  g_autofree gchar *safe = g_strdup (text);

  hide_secrets (safe);
  (void) fputs (safe, file);
  (void) fflush (file);
}

static void
print (const gchar *text)
{
  print_to (stdout, text);
}

static void
print_error (const gchar *text)
{
  print_to (stderr, text);
}

static void
log_line (GstDebugCategory *category, GstDebugLevel level, const gchar *file, const gchar *function,
    gint line, GObject *object, GstDebugMessage *message, gpointer data)
{
  /* The message owns this text, and the default logger then gets the same. */
  hide_secrets ((gchar *) gst_debug_message_get (message));
}

void
hide_secrets_in_messages (void)
{
  g_set_print_handler (print);
  g_set_printerr_handler (print_error);
}

/* Loggers run in the reverse order of their adding. */
void
hide_secrets_in_logs (void)
{
  gst_debug_add_log_function (log_line, NULL, NULL);
}

GError *
error_from_message (GstMessage *message)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *debug = NULL;

  gst_message_parse_error (message, &error, &debug);

  /* The first line of @debug is a place in the source code. */
  const gchar *detail = debug ? strchr (debug, '\n') : NULL;

  return g_error_new (error->domain, error->code, "%s%s", error->message, detail ? detail : "");
}

gboolean
check_size (gint width, gint height, GError **error)
{
  return MAX (width, height) <= MAX_SIDE ||
      FAIL (error, "A frame would be %dx%d, but a side can be %d pixels at most", width, height,
          MAX_SIDE);
}
