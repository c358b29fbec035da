# Compiled once per instruction set; cpu/level.c chooses at run time.
cpu_operations = files(
  'denoise.c',
  'denoisemotion.c',
  'denoisesamples.c',
  'denoisespatial.c',
  'denoisetemporal.c',
  'crf.c',
  'crfgather.c',
  'crftiles.c',
  'histeq.c',
  'histeqcolour.c',
  'histeqcount.c',
  'histeqmap.c',
  'inpaint.c',
  'inpaint2.c',
  'inpaint4.c',
  'inpaint8.c',
  'inpaint16.c',
  'rows.c',
  'transform.c',
)

cpu_levels = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mbmi2', '-mfma']
  cpu_levels += {
    'avx2': avx2,
    'avx512': avx2 + ['-mavx512bw', '-mavx512dq', '-mavx512vl', '-mavx512vbmi',
      '-mprefer-vector-width=512'],
  }
endif

# dependency('openmp') in meson 1.0 rejects GCC 16's version of OpenMP.
openmp_dep = declare_dependency(compile_args: '-fopenmp', link_args: '-fopenmp')
cpu_builds = []
foreach level, flags : cpu_levels
  cpu_builds += static_library('enhance-' + level, cpu_operations,
    # Wide vectors are only passed to functions that are inlined, so their ABI does not matter.
    c_args: flags + ['-DENHANCE_CPU_LEVEL=' + level, '-Wno-psabi'],
    include_directories: root_include,
    implicit_include_directories: false,
    dependencies: openmp_dep,
    gnu_symbol_visibility: 'hidden',
  )
endforeach

cpu_dep = declare_dependency(
  link_with: cpu_builds + static_library('enhance-cpu', 'level.c', 'runner.c',
    include_directories: root_include,
    dependencies: openmp_dep,
    gnu_symbol_visibility: 'hidden',
  ),
  dependencies: [core_dep, openmp_dep],
)
