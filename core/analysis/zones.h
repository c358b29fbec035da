/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A picture is metered in 8x8 zones. This finds quantiles of a value that each zone has. */
#pragma once

#include "core/base/block.h"

#define ENHANCE_ZONES_ALONG 8
#define ENHANCE_ZONES (ENHANCE_ZONES_ALONG * ENHANCE_ZONES_ALONG)

/* Shared by the block. */
typedef struct {
  int values[ENHANCE_ZONES];
  uint32_t ranks[ENHANCE_ZONES];
} EnhanceZoneWork;

ENHANCE_INLINE void
enhance_zones_set (EnhanceZoneWork *work, int zone, int value)
{
  /* The zone's number breaks ties. */
  work->values[zone] = value << 6 | zone;
  work->ranks[zone] = 0;
}

/* Of the zones' values, the one that has @larger others above it. */
ENHANCE_INLINE float
enhance_zones_select (EnhanceZoneWork *work, int larger)
{
  const int parts = ENHANCE_ON_GPU ? 8 : 1, each = ENHANCE_ZONES / parts;
  uint32_t found = 0;

  enhance_block_sync ();
  ENHANCE_BLOCK_FOR (i, parts * ENHANCE_ZONES) {
    int zone = i % ENHANCE_ZONES, first = i / ENHANCE_ZONES * each;
    uint32_t count = 0;

    for (int other = 0; other < each; other++)
      count += work->values[first + other] > work->values[zone];
    enhance_block_add (&work->ranks[zone], count);
  }
  enhance_block_sync ();
  ENHANCE_BLOCK_FOR (zone, ENHANCE_ZONES)
    found += (int) work->ranks[zone] == larger ? (uint32_t) work->values[zone] >> 6 : 0;
  return (float) enhance_block_sum (found);
}
