/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A filter: a property table, a caps rule, and operations for each back end. */
#pragma once

#include "config.h"

#include "cpu/runtime/isa.h"
#include "cpu/runtime/operation.h"
#include "cuda/runtime/operation.h"
#include "gst/base/property.h"
#include "gst/memory/format.h"

typedef struct {
  const EnhanceCpuOperation *cpu[ENHANCE_ISAS];
  const EnhanceCudaOperation *cuda;

  /* Optional: whether these settings leave the picture as it is. */
  gboolean (*is_neutral) (gconstpointer settings);

  /* Optional: adds what @buffer's metas say to the settings of its job. */
  void (*read_metas) (gpointer settings, GstBuffer *buffer);

  /* Optional: turns what the operation wrote to EnhanceJob.report into a message's structure. */
  GstStructure *(*describe) (gconstpointer report);
  gsize report_size;

  gboolean gives_fractions; /* it fills EnhanceJob.out_fractions, if there are any */
} GstEnhanceOperation;

/* Declares enhance_NAME_cpu and enhance_NAME_cuda, which cpu/ and cuda/ define. */
#define GST_ENHANCE_DECLARE_TWINS(name)                                         \
  extern const EnhanceCpuOperation ENHANCE_CPU_BUILDS (, enhance_##name##_cpu); \
  extern const EnhanceCudaOperation enhance_##name##_cuda

/* Initialises a GstEnhanceOperation with them. */
#ifdef HAVE_CUDA
#define GST_ENHANCE_TWINS(name) \
  .cpu = { ENHANCE_CPU_BUILDS (&, enhance_##name##_cpu) }, .cuda = &enhance_##name##_cuda
#else
#define GST_ENHANCE_TWINS(name) .cpu = { ENHANCE_CPU_BUILDS (&, enhance_##name##_cpu) }
#endif

/* What an element does under one pair of caps. */
typedef struct {
  const GstEnhanceOperation *operation;
  GstEnhanceFormat in, out;
  gpointer settings;   /* a copy, with which the operation is opened */
  int group;           /* frames that the operation takes before it gives any; at first 1 */
  gsize memory;        /* the back end's */
  GBytes *data;        /* optional, owned: what the settings point to */
  const char *warning; /* optional, static: about settings that work but can hardly be meant */
} GstEnhancePlan;

typedef struct {
  const char *name;      /* "histeq" gives cudahisteq, cpuhisteq and autohisteq */
  const char *type_name; /* "Histeq" gives GstCudaHisteq and so on */
  const char *long_name, *description;
  const GstEnhanceProperty *properties;
  gsize settings_size;
  gboolean reports;         /* the elements have post-messages */
  gboolean takes_fractions; /* its operations use EnhanceJob.in_fractions */
  const char *formats;      /* optional: "{ A420, RGBA }", if not all of GST_ENHANCE_FORMATS */
  const char *other_caps;   /* optional: what the pads take besides raw video */

  /* Optional: what @caps on the pad of @direction allow on the other pad, best first. By default,
   * the same. Both are caps for system memory. Called on any thread. */
  GstCaps *(*transform_caps) (gconstpointer settings, GstPadDirection direction, GstCaps *caps);

  /* Chooses the operation, and fills in the format of a side that is not raw video. The settings
   * may have changed since the caps were chosen, so it must overrule them where the caps differ. */
  gboolean (*plan) (GstEnhancePlan *plan, GstCaps *incaps, GstCaps *outcaps, GError **error);
} GstEnhanceFilter;

extern const GstEnhanceFilter gst_enhance_crf;
extern const GstEnhanceFilter gst_enhance_histeq;
extern const GstEnhanceFilter gst_enhance_inpaint;
extern const GstEnhanceFilter gst_enhance_wavelet;
