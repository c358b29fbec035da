# What both back ends run on the host. The arithmetic of their loops and kernels is in the headers.
core_sources = files(
  'analysis/open.c',
  'base/layout.c',
  'crf/schedule.c', 'crf/state.c',
  'denoise/schedule.c', 'denoise/state.c', 'denoise/weights.c',
  'dwt/schedule.c', 'dwt/taps.c',
  'histeq/schedule.c', 'histeq/state.c',
  'inpaint/state.c',
)

core_dep = declare_dependency(dependencies: math_dep,
  link_with: static_library('enhance-core', core_sources, kwargs: internal))
