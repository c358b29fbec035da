/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A back end moves frames and runs operations. */
#pragma once

#include "gst/base/filter.h"

typedef enum {
  GST_ENHANCE_BACKEND_NONE = 0,
  GST_ENHANCE_BACKEND_CPU = 1 << 0,
  GST_ENHANCE_BACKEND_CUDA = 1 << 1,
  GST_ENHANCE_BACKEND_AUTO = GST_ENHANCE_BACKEND_CPU | GST_ENHANCE_BACKEND_CUDA,
} GstEnhanceBackendKind;

/* The properties that are not the filter's. */
typedef struct {
  int device_id;
  int frames_in_flight;
  int threads;
  bool post_messages, qos;
} GstEnhanceOptions;

/* Frames copied since the back end opened. Atomic. */
typedef struct {
  int staged, uploaded, downloaded;
} GstEnhanceTransfers;

/* One job on its way through an element. It owns its buffers and the job's report. */
typedef struct {
  GstBuffer *in, *out; /* as in the job, either may be NULL; a back end may release @in early */
  GstBuffer *in_fractions, *out_fractions; /* likewise */
  EnhanceJob job;                          /* the back end adds the pictures */
  gboolean unchanged; /* @out is a copy of @in, and the operation runs only for a report */
  gpointer ticket;    /* the back end's, from submit() to finish() */

  GstBuffer *bypass; /* the input itself, pushed where there is no @out */
  GstClockTime timestamp, duration;
} GstEnhanceFrame;

typedef struct GstEnhanceBackend GstEnhanceBackend;

/* Unless noted, these are called on the streaming thread, and with *@error unset. */
struct GstEnhanceBackend {
  GstEnhanceBackendKind kind;
  char description[160]; /* for the log */
  GstContext *context;   /* optional: for neighbours that ask */
  gsize memory;          /* bytes that the host has, or that were free on the device at the start */

  /* Opens the operation. No frame is in flight. @plan stays valid until the next call. */
  gboolean (*configure) (GstEnhanceBackend *backend, const GstEnhancePlan *plan, GError **error);

  /* Optional: returns a pool whose memory suits the back end, which may be @offered. */
  GstBufferPool *(*get_pool) (GstEnhanceBackend *backend, GstCaps *caps, GstBufferPool *offered);

  gboolean (*submit) (GstEnhanceBackend *backend, GstEnhanceFrame *frame,
      const GstEnhanceOptions *options, GError **error);

  /* Waits for a submitted frame, on the output thread. NULL if submit() does all the work. */
  gboolean (*finish) (GstEnhanceBackend *backend, GstEnhanceFrame *frame, GError **error);

  void (*free) (GstEnhanceBackend *backend);
};

GstEnhanceBackend *gst_enhance_cpu_backend_new (void);

/* @device_id -1 takes the neighbours' device, or else the first. If it is -1 and the machine has
 * no NVIDIA GPU at all, the error is GST_RESOURCE_ERROR_NOT_FOUND. */
GstEnhanceBackend *gst_enhance_cuda_backend_new (
    GstElement *element, int device_id, GstEnhanceTransfers *transfers, GError **error);
