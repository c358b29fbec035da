/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The benchmark: real pipelines, fed by a source that costs nothing. */
#pragma once

#include "config.h"

#include "tests/support/image.h"

typedef enum {
  CONTENT_NATURAL, /* a scene with noise of 5 levels, panning slowly */
  CONTENT_FLAT,
  CONTENT_TWO_LEVELS,
  CONTENT_PERSON, /* in front of a scene, with a coarse mask as alpha */
} Content;

/* Draws frame @number into a writable buffer. */
void content_fill (Content content, const GstVideoInfo *info, int number, GstBuffer *buffer);
void person_fill (const GstVideoInfo *info, int number, GstBuffer *buffer);

typedef enum {
  MEMORY_PAGEABLE, /* the source's own buffers, as most cameras and decoders have */
  MEMORY_OFFERED,  /* buffers of the pool that it is offered, filled once and then recycled */
  MEMORY_DEVICE,   /* the same, as CUDAMemory, and CUDAMemory at the sink too */
} Memory;

typedef struct {
  GstVideoInfo info;
  Memory memory;
  gboolean live;
} Feed;

GstElement *source_new (Feed feed);
/* Frees the pageable frames that sources share. */
void source_forget_frames (void);

/* One running pipeline. Times are in seconds. */
typedef struct Run Run;

typedef struct {
  int frames, lost;
  double seconds, cpu_seconds; /* the second for the whole process */
  double median, p99, worst;   /* from a frame's entry into the elements to its exit */
  int late;                    /* left more than a frame period after it was due */
} Outcome;

Run *run_start (Feed feed, const char *elements);
/* Returns once frames come out steadily. Only later ones count. */
void run_begin_counting (Run *run);
/* Exits if the caps at either end were not those of the feed. */
Outcome run_stop_counting (Run *run);
/* Waits for that many more frames, which do not count. */
void run_skip (Run *run, int frames);
void run_free (Run *run);
Outcome run_for (Feed feed, const char *elements, double seconds);

/* Ends the line with the memory that the process uses. */
void print_memory (gboolean on_device_too);

double now (void);
gboolean have_gpu (void);
void fail (const char *format, ...) G_GNUC_PRINTF (1, 2) G_GNUC_NORETURN;

void bench_overlap (void);
void bench_live (void);
void bench_cameras (void);
void bench_cpu (void);
void bench_sharing (void);
void bench_crf (void);
void bench_breadth (void);
void bench_soak (void);
void bench_inpaint (void);

#ifdef HAVE_CUDA
/* The first GPU's, which is current from the first call on. */
struct EnhanceCudaContext *device_context (void);
/* Seconds per frame of @bytes, going up and down at once between pinned and device memory. */
double link_seconds (gsize bytes);
/* The device memory in use, in bytes. */
gsize device_memory_used (void);
void bench_kernels (void);
#endif
