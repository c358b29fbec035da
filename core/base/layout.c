/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "core/base/layout.h"

int
enhance_picture_fields (const EnhancePicture *picture)
{
  return picture->interlaced && picture->planes[0].height > 1 ? 2 : 1;
}

EnhancePicture
enhance_picture_field (const EnhancePicture *picture, int parity)
{
  EnhancePicture field = *picture;

  for (int c = 0; c < 4 && enhance_picture_fields (picture) == 2; c++) {
    EnhancePlane *plane = &field.planes[c];

    plane->height = (plane->height + 1 - parity) / 2;
    if (plane->data && plane->height > 0)
      plane->data += (ptrdiff_t) parity * plane->stride;
    plane->stride *= 2;
  }
  return field;
}

static bool
is_interleaved (const EnhancePlane *plane)
{
  return plane->step > (plane->depth > 8 ? 2 : 1);
}

int
enhance_picture_surface_of (const EnhancePicture *picture, int component)
{
  int surface = 0;

  for (int c = 1; c <= component; c++)
    surface += !is_interleaved (&picture->planes[c]) || !is_interleaved (&picture->planes[c - 1]);
  return surface;
}

int
enhance_picture_surfaces (const EnhancePicture *picture, EnhancePlane surfaces[4])
{
  int count = 0;

  for (int c = 0; c < 4 && picture->planes[c].width; c++) {
    const EnhancePlane *plane = &picture->planes[c];
    int index = enhance_picture_surface_of (picture, c);

    if (index == count)
      surfaces[count++] = (EnhancePlane){ plane->data, plane->stride, 1, 0, plane->height, 8 };
    if (plane->data < surfaces[index].data)
      surfaces[index].data = plane->data;
    surfaces[index].width = enhance_max (surfaces[index].width, plane->width * plane->step);
  }
  return count;
}
