# ROOM/NAME.cu becomes the array ROOM_NAME_fatbin in "cuda/ROOM_NAME.fatbin.h".
cuda_kernels = [
  'analysis/measure', 'analysis/pyramid', 'analysis/search',
  'crf/kernels',
  'denoise/blend', 'denoise/export', 'denoise/network', 'denoise/predict', 'denoise/shrink',
  'dwt/kernels',
  'histeq/colour', 'histeq/count', 'histeq/map', 'histeq/scene',
  'inpaint/kernels',
  'runtime/probe',
]

cuda_sources = files(
  'analysis/launch.c',
  'crf/operation.c',
  'denoise/operation.c',
  'dwt/operation.c',
  'histeq/operation.c',
  'inpaint/operation.c',
  'runtime/context.c', 'runtime/driver.c', 'runtime/probe.c', 'runtime/queue.c',
)

toolkit_bin = import('fs').parent(nvcc.full_path())
bin2c = find_program(toolkit_bin / 'bin2c', 'bin2c')

# nvcc before 13.5 refuses GCC 16, and knows nothing newer than C++20. Its host compiler only
# preprocesses here, so the oldest at hand will do.
host_compiler = find_program('g++-12', 'g++-13', 'g++-14', 'g++-15', 'g++')
nvcc_flags = ['-std=c++20', '-ccbin', host_compiler.full_path(), '--fmad=false',
  '-Xfatbin=-compress-all', '-I', meson.project_source_root()]
if get_option('debug')
  nvcc_flags += '-lineinfo'
endif
if get_option('werror')
  nvcc_flags += ['-Werror', 'all-warnings']
endif
foreach architecture : architectures
  nvcc_flags += '-gencode=arch=compute_@0@,code=sm_@0@'.format(architecture)
endforeach
nvcc_flags += '-gencode=arch=compute_@0@,code=compute_@0@'.format(oldest_architecture)

fatbin_headers = []
foreach path : cuda_kernels
  name = path.underscorify()
  fatbin = custom_target(
    input: path + '.cu',
    output: name + '.fatbin',
    depfile: name + '.fatbin.d',
    command: [nvcc, nvcc_flags, '-fatbin', '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@'],
  )
  fatbin_headers += custom_target(
    input: fatbin,
    output: name + '.fatbin.h',
    command: [bin2c, '--const', '--static', '--type', 'longlong', '--name', name + '_fatbin',
      '@INPUT@'],
    capture: true,
  )
endforeach

# Only the toolkit's cuda.h is needed: the driver is opened at run time.
toolkit_include = toolkit_bin / '../include'
driver_dep = declare_dependency(
  compile_args: toolkit_bin == '/usr/bin' ? [] : ['-isystem', toolkit_include],
  dependencies: dependency('gmodule-no-export-2.0', include_type: 'system'),
)

cuda_dep = declare_dependency(dependencies: driver_dep,
  link_with: static_library('enhance-cuda', cuda_sources, fatbin_headers,
    dependencies: [driver_dep, openmp_dep], kwargs: internal))
