/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Registers tests for both back ends, and sends images through elements. */
#pragma once

#include "tests/support/image.h"

#include <gst/check/gstharness.h>

/* Call first. Warnings and criticals are fatal from here on. */
void test_init (int *argc, char ***argv);
int test_run (void);

/* @backend is "cpu" or "cuda", the start of an element's name. */
typedef void (*TwinTest) (const char *backend);

/* Adds PATH/cpu and PATH/cuda. Without a GPU, the second is skipped. */
void test_add_twins (const char *path, TwinTest test);
/* @subject names a format or a filter. */
typedef void (*SubjectTest) (const char *backend, const char *subject);
/* The same, each running @test once per format. */
void test_add_formats (const char *path, SubjectTest test);
/* Adds twins at PATH/FILTER for each of the plugin's filters. */
void test_add_filters (const char *path, SubjectTest test);
/* The same with "auto" in place of "cpu". Without a GPU, both are skipped. */
void test_add_gpu_filters (const char *path, SubjectTest test);
void test_add_gpu (const char *path, GTestFunc test);
gboolean have_gpu (void);

/* The plugin's filters ("histeq" and so on), from its registry. */
GStrv list_filters (void);
/* Whether "cpu@filter" takes @format. */
gboolean filter_takes (const char *filter, const char *format);

/* The values that GST_ENHANCE_CPU takes, then NULL. It is read when an element starts. */
extern const char *const isa_names[];

typedef struct {
  GstHarness *harness;
  GstElement *element; /* the first of the description; borrowed */
  GstBus *bus;
  GstVideoInfo info;
  int padding; /* of the buffers that rig_push() makes; see image_to_buffer() */
  int frames;  /* pushed so far, which sets the next timestamp */
} Rig;

/* Starts one element or a chain, such as "%shisteq mode=global", for input like @info. */
Rig *rig_new (GstVideoInfo info, const char *description, ...) G_GNUC_PRINTF (2, 3);
void rig_free (Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Rig, rig_free)

void rig_set_info (Rig *rig, GstVideoInfo info);
/* With the next timestamp. */
GstBuffer *rig_buffer (Rig *rig, const Image *image);
void rig_push (Rig *rig, const Image *image);
Image *rig_pull (Rig *rig);
Image *rig_process (Rig *rig, const Image *image);
/* Flushes, and starts a new segment at time 0. */
void rig_flush (Rig *rig);

/* The text of the first error or warning on @bus, as @type says; fails if there is none. */
char *pop_complaint (GstBus *bus, GstMessageType type);
#define assert_contains(text, part) \
  g_assert_cmpstr (strstr (text, part) ? (part) : (text), ==, part)
