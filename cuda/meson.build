# NAME.cu becomes the array NAME_fatbin in "cuda/NAME.fatbin.h".
cuda_kernels = [
  'denoise',
  'denoisemotion',
  'denoisespatial',
  'crf',
  'histeqcolour',
  'histeqcount',
  'histeqmap',
  'histeqscene',
  'inpaint',
  'transform',
]

cuda_sources = files(
  'context.c',
  'denoise.c',
  'crf.c',
  'driver.c',
  'histeq.c',
  'inpaint.c',
  'queue.c',
  'transform.c',
)

toolkit_bin = import('fs').parent(nvcc.full_path())
bin2c = find_program(toolkit_bin / 'bin2c', 'bin2c')

# C++20 is the newest that CUDA 12 and 13.0 know. The host compiler only preprocesses here, so it
# may be newer than nvcc expects.
nvcc_flags = ['-std=c++20', '-allow-unsupported-compiler', '--fmad=false',
  '-Xfatbin=-compress-all', '-I', meson.project_source_root()]
if get_option('debug')
  nvcc_flags += '-lineinfo'
endif
if get_option('werror')
  nvcc_flags += ['-Werror', 'all-warnings']
endif
architectures = get_option('cuda-architectures')
foreach architecture : architectures
  nvcc_flags += '-gencode=arch=compute_@0@,code=sm_@0@'.format(architecture)
endforeach
nvcc_flags += '-gencode=arch=compute_@0@,code=compute_@0@'.format(architectures[-1])

fatbin_headers = []
foreach name : cuda_kernels
  fatbin = custom_target(
    input: name + '.cu',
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

cuda_dep = declare_dependency(
  link_with: static_library('enhance-cuda', cuda_sources, fatbin_headers,
    include_directories: root_include,
    implicit_include_directories: false,
    dependencies: driver_dep,
    gnu_symbol_visibility: 'hidden',
  ),
  dependencies: driver_dep,
)
