/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An operation's memory: one zeroed allocation of the host's or the device's, handed out in pieces.
 *
 * A back end opens each operation twice. The first time, the arena has no memory and only adds up
 * the sizes. */
#pragma once

#include "core/base/portable.h"

#include <sanitizer/asan_interface.h>

#define ENHANCE_ARENA_ALIGNMENT 256

typedef struct {
  uint8_t *memory;
  size_t used;
  bool on_host;
} EnhanceArena;

/* Returns NULL while the arena only measures. */
static inline void *
enhance_arena_take (EnhanceArena *arena, size_t count, size_t size)
{
  uint8_t *piece = arena->memory ? arena->memory + arena->used : NULL;
  size_t bytes = count * size, gap = ENHANCE_ARENA_ALIGNMENT - bytes % ENHANCE_ARENA_ALIGNMENT;

  if (piece && arena->on_host)
    ASAN_POISON_MEMORY_REGION (piece + bytes, gap);
  arena->used += bytes + gap;
  return piece;
}
