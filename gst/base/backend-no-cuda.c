/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Stands in for the CUDA back end in builds without it. */
#include "gst/base/backend.h"

#include <dlfcn.h>

static gboolean
has_driver (void)
{
  void *driver = dlopen ("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);

  if (driver)
    dlclose (driver);
  return driver != NULL;
}

GstEnhanceBackend *
gst_enhance_cuda_backend_new (
    GstElement *element, int device_id, GstEnhanceTransfers *transfers, GError **error)
{
  g_set_error (error, GST_RESOURCE_ERROR,
      device_id < 0 && !has_driver () ? GST_RESOURCE_ERROR_NOT_FOUND : GST_RESOURCE_ERROR_SETTINGS,
      "this plugin was built without CUDA (the build needs nvcc)");
  return NULL;
}
