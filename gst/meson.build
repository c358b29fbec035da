plugin_sources = files(
  'gstenhancecpu.c',
  'gstenhancecrf.c',
  'gstenhanceelement.c',
  'gstenhanceevents.c',
  'gstenhanceflight.c',
  'gstenhanceformat.c',
  'gstenhancefractions.c',
  'gstenhancegroup.c',
  'gstenhancehisteq.c',
  'gstenhancehisteqcaps.c',
  'gstenhanceinpaint.c',
  'gstenhancelifecycle.c',
  'gstenhancemask.c',
  'gstenhancenegotiation.c',
  'gstenhanceproperty.c',
  'gstenhancerect.c',
  'gstenhancestream.c',
  'gstenhancetransform.c',
  'gstenhancewavelet.c',
  'plugin.c',
)
plugin_deps = [gst_base_dep, gst_video_dep, cpu_dep]

if nvcc.found()
  cuda_backend = files(
    'gstenhancecuda.c',
    'gstenhancepinnedpool.c',
    'gstenhancetransfer.c',
    gst_cuda_dep.found() ? 'gstenhancedevice.c' : 'gstenhancedevicealone.c',
  )
  # NVTX opens a profiler with dlopen(), which is a library of its own before glibc 2.34.
  plugin_deps += [cuda_dep, gst_cuda_dep, dependency('dl')]
else
  cuda_backend = files('gstenhancenocuda.c')
endif

plugin = shared_module('gstenhance', plugin_sources, cuda_backend,
  include_directories: root_include,
  dependencies: plugin_deps,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: plugin_directory,
)
