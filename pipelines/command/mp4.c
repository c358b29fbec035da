/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mp4.h"

#include <errno.h>
#include <fcntl.h>
#include <gst/base/gstbytereader.h>
#include <gst/base/gstbytewriter.h>
#include <string.h>
#include <unistd.h>

#define SECONDS_FROM_1904_TO_1970 G_GINT64_CONSTANT (2082844800)
#define CHAPTER_TICK 100 /* nanoseconds */

/* Offsets in the file. All are 0 for a box that is not there. */
typedef struct {
  guint64 start, body, end;
} Box;

/* The box at @start within @parent. Its end may lie beyond the parent's. */
static Box
box_at (const guint8 *file, Box parent, guint64 start)
{
  if (start > parent.end || parent.end - start < 8)
    return (Box){};

  guint64 size = GST_READ_UINT32_BE (file + start), header = 8;

  if (size == 1 && parent.end - start >= 16) {
    size = GST_READ_UINT64_BE (file + start + 8);
    header = 16;
  }
  size = size ? MIN (size, G_MAXINT64) : parent.end - start;
  return size < header ? (Box){} : (Box){ start, start + header, start + size };
}

#define FOR_BOXES(box, file, parent)                            \
  for (Box box = box_at (file, parent, (parent).body); box.end; \
      box = box_at (file, parent, box.end))

static gboolean
has_type (const guint8 *file, Box box, const gchar *type)
{
  return memcmp (file + box.start + 4, type, 4) == 0;
}

/* The last whole box of that @type. */
static Box
find (const guint8 *file, Box parent, const gchar *type)
{
  Box found = {};

  FOR_BOXES (box, file, parent)
    if (box.end <= parent.end && has_type (file, box, type))
      found = box;
  return found;
}

/* The bytes in each time of the movie's header, or 0 if it has none. */
static guint64
time_bytes (const guint8 *file, Box header)
{
  return header.end - header.body < 32 ? 0 : file[header.body] == 1 ? 8 : 4;
}

/* Nero's list, which is what FFmpeg and HandBrake write beside QuickTime's text track. */
static GstToc *
read_chapters (const guint8 *file, Box list, GstClockTime duration)
{
  GstByteReader reader = GST_BYTE_READER_INIT (file + list.body, (guint) (list.end - list.body));
  GstTocEntry *edition = gst_toc_entry_new (GST_TOC_ENTRY_TYPE_EDITION, "edition"), *last = NULL;
  GstToc *chapters = gst_toc_new (GST_TOC_SCOPE_GLOBAL);
  guint64 ticks;
  gint64 before = 0;
  const guint8 *name;
  guint8 length;

  gst_toc_append_entry (chapters, edition);
  gst_byte_reader_skip (&reader, file[list.body] ? 9 : 5);
  for (guint number = 1; gst_byte_reader_get_uint64_be (&reader, &ticks) &&
      gst_byte_reader_get_uint8 (&reader, &length) &&
      gst_byte_reader_get_data (&reader, length, &name);
      number++) {
    g_autofree gchar *id = g_strdup_printf ("%u", number);
    g_autofree gchar *title = g_utf8_make_valid ((const gchar *) name, length);
    gint64 start = (gint64) MIN (ticks, duration / CHAPTER_TICK) * CHAPTER_TICK;

    if (last)
      gst_toc_entry_set_start_stop_times (last, before, start);
    last = gst_toc_entry_new (GST_TOC_ENTRY_TYPE_CHAPTER, id);
    gst_toc_entry_set_start_stop_times (last, before = start, (gint64) duration);
    if (*title)
      gst_toc_entry_set_tags (last, gst_tag_list_new (GST_TAG_TITLE, title, NULL));
    gst_toc_entry_append_sub_entry (edition, last);
  }
  return chapters;
}

Mp4 *
mp4_read (const gchar *path)
{
  g_autoptr (GMappedFile) mapped = g_mapped_file_new (path, FALSE, NULL);

  if (!mapped)
    return NULL;

  const guint8 *file = (const guint8 *) g_mapped_file_get_contents (mapped);
  Box whole = { .end = g_mapped_file_get_length (mapped) };
  Box movie = find (file, whole, "moov"), header = find (file, movie, "mvhd");
  guint64 bytes = time_bytes (file, header);

  if (!bytes)
    return NULL;

  Mp4 *mp4 = g_new0 (Mp4, 1);
  GByteArray *user_data = g_byte_array_new ();
  const guint8 *scale = file + header.body + 4 + 2 * bytes;
  Box chapters = find (file, find (file, movie, "udta"), "chpl");

  mp4->duration = gst_util_uint64_scale (
      bytes == 8 ? GST_READ_UINT64_BE (scale + 4) : GST_READ_UINT32_BE (scale + 4), GST_SECOND,
      MAX (GST_READ_UINT32_BE (scale), 1));
  mp4->duration_offset = (guint64) (scale + 4 - file);
  mp4->duration_bytes = bytes;
  FOR_BOXES (box, file, whole)
    mp4->cut_short |= box.end > whole.end && has_type (file, box, "mdat");
  FOR_BOXES (box, file, movie)
    if (box.end <= movie.end && (has_type (file, box, "udta") || has_type (file, box, "meta")))
      g_byte_array_append (user_data, file + box.start, (guint) (box.end - box.start));
  mp4->user_data = g_byte_array_free_to_bytes (user_data);
  if (chapters.end > chapters.body)
    mp4->chapters = read_chapters (file, chapters, mp4->duration);
  return mp4;
}

void
mp4_free (Mp4 *mp4)
{
  g_bytes_unref (mp4->user_data);
  gst_clear_mini_object ((GstMiniObject **) &mp4->chapters);
  g_free (mp4);
}

/* Those of the first edition, as a udta box. */
static GBytes *
write_chapters (const GstToc *chapters)
{
  GList *editions = gst_toc_get_entries (chapters);
  GList *entries = editions ? gst_toc_entry_get_sub_entries (editions->data) : NULL;
  guint count = MIN (g_list_length (entries), G_MAXUINT8);
  GstByteWriter writer;

  gst_byte_writer_init (&writer);
  gst_byte_writer_put_data (&writer, (const guint8 *) "....udta....chpl\1\0\0\0\0\0\0\0", 24);
  gst_byte_writer_put_uint8 (&writer, (guint8) count);
  for (GList *entry = entries; entry && count-- > 0; entry = entry->next) {
    GstTagList *tags = gst_toc_entry_get_tags (entry->data);
    const gchar *title = "";
    gint64 start;

    if (tags)
      gst_tag_list_peek_string_index (tags, GST_TAG_TITLE, 0, &title);
    gst_toc_entry_get_start_stop_times (entry->data, &start, NULL);
    gst_byte_writer_put_uint64_be (&writer, (guint64) MAX (start, 0) / CHAPTER_TICK);
    gst_byte_writer_put_uint8 (&writer, (guint8) strnlen (title, G_MAXUINT8));
    gst_byte_writer_put_data (&writer, (const guint8 *) title, (guint) strnlen (title, G_MAXUINT8));
  }

  guint size = gst_byte_writer_get_size (&writer);
  guint8 *box = gst_byte_writer_reset_and_get_data (&writer);

  GST_WRITE_UINT32_BE (box, size);
  GST_WRITE_UINT32_BE (box + 8, size - 8);
  return g_bytes_new_take (box, size);
}

static gboolean
write_number (int descriptor, guint64 offset, guint64 number, guint64 bytes)
{
  guint8 big_endian[8];

  GST_WRITE_UINT64_BE (big_endian, number);
  return pwrite (descriptor, big_endian + 8 - bytes, bytes, (off_t) offset) == (ssize_t) bytes;
}

/* The movie's box grows into the free space behind it. A file of fragments has none. */
static gboolean
append_to_movie (int descriptor, const guint8 *file, Box whole, GBytes *boxes, gboolean replace)
{
  gsize size;
  gconstpointer data = g_bytes_get_data (boxes, &size);
  Box movie = find (file, whole, "moov"), room = box_at (file, whole, movie.end);
  Box own = find (file, movie, "udta");

  if (!movie.end || !room.end || !has_type (file, room, "free") || room.end - room.start < size + 8)
    return TRUE;

  guint64 end = movie.end + size;

  return write_number (descriptor, end, room.end - end, 4) &&
      pwrite (descriptor, "free", 4, (off_t) end + 4) == 4 &&
      pwrite (descriptor, data, size, (off_t) movie.end) == (ssize_t) size &&
      write_number (descriptor, movie.start, end - movie.start, 4) &&
      (!replace || !own.end || pwrite (descriptor, "free", 4, (off_t) own.start + 4) == 4);
}

gboolean
mp4_annotate (
    const gchar *path, const Mp4 *source, const GstToc *chapters, GDateTime *date, GError **error)
{
  g_autoptr (GMappedFile) mapped = g_mapped_file_new (path, FALSE, error);

  if (!mapped)
    return FALSE;

  const guint8 *file = (const guint8 *) g_mapped_file_get_contents (mapped);
  Box whole = { .end = g_mapped_file_get_length (mapped) };
  Box movie = find (file, whole, "moov"), header = find (file, movie, "mvhd");
  g_autoptr (GBytes) boxes = source ? g_bytes_ref (source->user_data)
      : chapters                    ? write_chapters (chapters)
                                    : NULL;
  int descriptor = open (path, O_WRONLY);
  gboolean done = descriptor >= 0;

  if (done && date && time_bytes (file, header))
    done = write_number (descriptor, header.body + 4,
        (guint64) (g_date_time_to_unix (date) + SECONDS_FROM_1904_TO_1970),
        time_bytes (file, header));
  if (done && boxes && g_bytes_get_size (boxes) > 0)
    done = append_to_movie (descriptor, file, whole, boxes, source != NULL);
  done = done || FAIL (error, "Cannot add the date and the chapters: %s", g_strerror (errno));
  if (descriptor >= 0)
    close (descriptor);
  return done;
}
