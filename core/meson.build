# What both back ends run on the host. The arithmetic of their loops and kernels is in the headers.
core_sources = files(
  'denoise.c',
  'crf.c',
  'histeq.c',
  'inpaint.c',
  'transform.c',
  'transformtaps.c',
)

core_dep = declare_dependency(
  link_with: static_library('enhance-core', core_sources,
    include_directories: root_include,
    implicit_include_directories: false,
    gnu_symbol_visibility: 'hidden',
  ),
  dependencies: math_dep,
)
