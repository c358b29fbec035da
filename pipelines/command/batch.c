/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Many inputs into one folder. */

#include "job.h"

#include "container.h"
#include "picture.h"

#include <errno.h>
#include <string.h>

#define VIDEO_INPUTS \
  " mp4 m4v mov 3gp mkv webm avi ts mts m2ts mpg mpeg vob flv wmv ogv mxf dv h264 h265 "

static gint
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp (*(const gchar *const *) a, *(const gchar *const *) b);
}

static gboolean
add_folder (GPtrArray *files, const gchar *path, GError **error)
{
  g_autoptr (GDir) folder = g_dir_open (path, 0, error);
  GPtrArray *found = g_ptr_array_new_with_free_func (g_free);

  for (const gchar *name; folder && (name = g_dir_read_name (folder));)
    if (*name != '.' && has_extension (name, VIDEO_INPUTS PICTURE_INPUTS))
      g_ptr_array_add (found, g_build_filename (path, name, NULL));
  g_ptr_array_sort (found, compare_names);
  g_ptr_array_extend_and_steal (files, found);
  return folder != NULL;
}

/* The input's own name, in a format that can be written, and not that of an earlier result. */
static gchar *
name_result (const gchar *input, const gchar *folder, GHashTable *taken)
{
  g_autofree gchar *name = g_path_get_basename (input);
  const Container *container = container_for_path (name);
  const gchar *own = find_extension (name);
  const gchar *extension = container && container->sink <= SINK_PICTURE ? own
      : has_extension (name, PICTURE_INPUTS)                            ? ".png"
                                                                        : ".mkv";
  gchar *path = g_strdup_printf ("%s/%.*s%s", folder, (int) (own - name), name, extension);

  for (int number = 2; g_hash_table_contains (taken, path); number++) {
    g_free (path);
    path = g_strdup_printf ("%s/%.*s-%d%s", folder, (int) (own - name), name, number, extension);
  }
  g_hash_table_add (taken, path);
  return path;
}

static gboolean
lies_in (const gchar *file, const gchar *folder)
{
  g_autofree gchar *path = realpath (file, NULL), *place = realpath (folder, NULL);
  g_autofree gchar *parent = path ? g_path_get_dirname (path) : NULL;

  return parent && !g_strcmp0 (parent, place);
}

gboolean
batch_run (const gchar *const *inputs, const gchar *folder, const Options *options, GError **error)
{
  g_autoptr (GPtrArray) files = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GHashTable) taken = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GString) failures = g_string_new (NULL);
  guint failed = 0;

  for (; *inputs; inputs++)
    if (!g_file_test (*inputs, G_FILE_TEST_IS_DIR))
      g_ptr_array_add (files, g_strdup (*inputs));
    else if (!add_folder (files, *inputs, error))
      return FALSE;
  if (files->len == 0)
    return FAIL (error, "There is no video or picture to enhance");
  /* One's result could replace another that is still to be read. */
  for (guint i = 0; i < files->len; i++)
    if (lies_in (files->pdata[i], folder))
      return FAIL (error, "The output folder holds an input; choose another");
  if (g_mkdir_with_parents (folder, 0777) != 0)
    return FAIL (error, "Cannot create %s: %s", folder, g_strerror (errno));

  Turn turn = { 0, files->len };

  for (; turn.number < turn.count && !turn.interrupted; turn.number++) {
    const gchar *file = files->pdata[turn.number];
    const gchar *outputs[] = { name_result (file, folder, taken), NULL };
    g_autofree gchar *name = g_filename_display_name (file);
    g_autoptr (GError) failure = NULL;

    g_printerr ("[%u/%u] %s\n", turn.number + 1, turn.count, name);
    if (!job_run (file, outputs, options, &turn, &failure)) {
      g_string_append_printf (failures, "\n  %s: %s", name, failure->message);
      failed++;
    }
  }
  if (turn.interrupted)
    return FAIL (error, "Stopped in file %u of %u%s", turn.number, turn.count, failures->str);
  return failed == 0 || FAIL (error, "%u of %u files failed:%s", failed, turn.count, failures->str);
}
