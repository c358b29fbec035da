/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "gst/elements/rect.h"

#define MAX_COORDINATE 1000000

EnhanceRect
gst_enhance_rect (gint64 x, gint64 y, gint64 width, gint64 height)
{
  const gint64 far = (gint64) 2 * MAX_COORDINATE;

  return (EnhanceRect){ (int) CLAMP (x, -far, far), (int) CLAMP (y, -far, far),
    (int) MIN (width, far), (int) MIN (height, far) };
}

gboolean
gst_enhance_rect_parse (const char *text, EnhanceRect *rect)
{
  g_auto (GStrv) words = g_strsplit (text, ",", -1);
  gint64 numbers[4];

  if (g_strv_length (words) != 4)
    return FALSE;
  for (int i = 0; i < 4; i++)
    if (!g_ascii_string_to_signed (
            g_strstrip (words[i]), 10, i < 2 ? -MAX_COORDINATE : 1, G_MAXINT, &numbers[i], NULL))
      return FALSE;
  *rect = gst_enhance_rect (numbers[0], numbers[1], numbers[2], numbers[3]);
  return TRUE;
}
