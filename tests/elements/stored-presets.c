/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Presets that users have saved open whole. */
#include "tests/support/rig.h"

#include <glib/gstdio.h>

typedef struct {
  const char *element, *settings, *file;
} Sample;

/* Saved by release 0.1.0 from elements with these settings. Never write them anew. */
static const Sample samples[] = {
  { "cpuhisteq",
      "mode=global clip-limit=2.5 tiles-x=5 tiles-y=3 strength=0.75 stretch=false max-gain=6 "
      "smoothing=1.5 freeze=true roi=1,2,30,40 saturation=1.25",
      "[_presets_]\nelement-name=GstCpuHisteq\nversion=1.22.0\n\n[stored]\nmode=global\nclip-limit="
      "2.5\ntiles-x=5\ntiles-y=3\nstrength=0.75\nstretch=false\nmax-gain=6\nsmoothing=1.5\nfreeze="
      "true\nroi=\"1\\\\,2\\\\,30\\\\,40\"\nsaturation=1.25\n" },
  { "cpuwavelet",
      "mode=subbands levels=2 strength=1.5 chroma-strength=2 sigma=4.5 temporal=0.5 sharpen=0.25 "
      "wavelet=db2 frames=4",
      "[_presets_]\nelement-name=GstCpuWavelet\nversion=1.22.0\n\n[stored]\nmode=subbands\nlevels="
      "2\nstrength=1.5\nchroma-strength=2\nsigma=4.5\ntemporal=0.5\nsharpen=0.25\nwavelet="
      "db2\nframes=4\n" },
  { "cpuinpaint",
      "mask-location=\"my mask.png\" regions=\"1,2,3,4;5,6,7,8\" roi-type=face frames=3 "
      "time-weight=4.5",
      "[_presets_]\nelement-name=GstCpuInpaint\nversion=1.22.0\n\n[stored]\nmask-location=\"my\\\\ "
      "mask.png\"\nregions=\"1\\\\,2\\\\,3\\\\,4\\\\;5\\\\,6\\\\,7\\\\,8\"\nroi-type=face\nframes="
      "3\ntime-weight=4.5\n" },
  { "cpucrf", "iterations=5 radius=12 color-sigma=20.5 temporal=0.25",
      "[_presets_]\nelement-name=GstCpuCrf\nversion=1.22.0\n\n[stored]\niterations=5\nradius="
      "12\ncolor-sigma=20.5\ntemporal=0.25\n" },
};

static void
test_opens_whole (gconstpointer data)
{
  const Sample *sample = data;
  g_autofree char *description = g_strjoin (" ", sample->element, sample->settings, NULL);
  g_autoptr (GstElement) expected = gst_object_ref_sink (gst_parse_launch (description, NULL));
  g_autoptr (GstElement) loaded = gst_element_factory_make (sample->element, NULL);
  g_autofree char *path =
      g_strdup_printf ("%s/%s.prs", gst_preset_get_app_dir (), G_OBJECT_TYPE_NAME (loaded));
  g_auto (GStrv) properties = gst_preset_get_property_names (GST_PRESET (loaded));

  g_assert_true (g_file_set_contents (path, sample->file, -1, NULL));
  g_assert_true (gst_preset_load_preset (GST_PRESET (loaded), "stored"));
  g_remove (path);
  for (char **name = properties; *name; name++) {
    g_auto (GValue) wanted = G_VALUE_INIT;
    g_auto (GValue) found = G_VALUE_INIT;

    g_object_get_property (G_OBJECT (expected), *name, &wanted);
    g_object_get_property (G_OBJECT (loaded), *name, &found);
    g_test_message ("%s", *name);
    g_assert_cmpint (gst_value_compare (&found, &wanted), ==, GST_VALUE_EQUAL);
  }
}

int
main (int argc, char **argv)
{
  g_autofree char *folder = g_dir_make_tmp (NULL, NULL);

  /* Each element then finds only its sample. */
  g_unsetenv ("GST_PRESET_PATH");
  test_init (&argc, &argv);
  gst_preset_set_app_dir (folder);
  for (gsize i = 0; i < G_N_ELEMENTS (samples); i++) {
    g_autofree char *path = g_strconcat ("/stored-presets/", samples[i].element, NULL);

    g_test_add_data_func (path, &samples[i], test_opens_whole);
  }
  int status = test_run ();

  g_rmdir (folder);
  return status;
}
