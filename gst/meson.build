plugin_sources = files(
  'base/allocation.c', 'base/backend-cpu.c', 'base/caps.c', 'base/group.c', 'base/lifecycle.c',
  'base/negotiation.c', 'base/output-queue.c', 'base/pads.c', 'base/property.c', 'base/register.c',
  'base/stream.c',
  'elements/crf.c', 'elements/dwt.c', 'elements/histeq-caps.c', 'elements/histeq.c',
  'elements/inpaint.c', 'elements/mask.c', 'elements/rect.c', 'elements/wavelet.c',
  'memory/format.c', 'memory/fractions.c',
  'plugin.c',
)
plugin_deps = [gst_base_dep, gst_video_dep, cpu_dep, dependency('dl')]

if nvcc.found()
  cuda_backend = files(
    'base/backend-cuda.c',
    'memory/pinned-pool.c',
    'memory/transfer.c',
    gst_cuda_dep.found() ? 'memory/device.c' : 'memory/device-alone.c',
  )
  plugin_deps += [cuda_dep, gst_cuda_dep]
else
  cuda_backend = files('base/backend-no-cuda.c')
endif

plugin = shared_module('gstenhance', plugin_sources, cuda_backend,
  dependencies: plugin_deps,
  install: true,
  install_dir: plugin_directory,
  kwargs: internal,
)
