# Compiled once per instruction set; runtime/isa.c chooses at run time.
cpu_operations = files(
  'analysis/measure.c', 'analysis/pyramid.c', 'analysis/search.c',
  'crf/gather.c', 'crf/operation.c', 'crf/tiles.c',
  'denoise/blend.c', 'denoise/export.c', 'denoise/network.c', 'denoise/operation.c',
  'denoise/predict.c', 'denoise/shrink.c',
  'dwt/operation.c',
  'histeq/colour.c', 'histeq/count.c', 'histeq/map.c', 'histeq/operation.c',
  'inpaint/operation.c',
  'runtime/rows.c',
)

# Each has its compiler flags, and the lengths of line for which it has its own inpaint solver.
isas = {'baseline': [[], [2, 4, 8, 16]]}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mbmi2', '-mfma']
  avx512 = ['-mavx512bw', '-mavx512dq', '-mavx512vl', '-mavx512vbmi', '-mprefer-vector-width=512']
  isas += {'avx2': [avx2, [2, 4, 8, 16]], 'avx512': [avx2 + avx512, [16]]}
endif

# dependency('openmp') in meson 1.0 rejects GCC 16's version of OpenMP.
openmp_dep = declare_dependency(compile_args: '-fopenmp', link_args: '-fopenmp')
cpu_builds = [static_library('enhance-cpu', 'runtime/isa.c', 'runtime/runner.c',
  dependencies: openmp_dep, kwargs: internal)]
foreach name, isa : isas
  # Wide vectors are only passed to functions that are inlined, so their ABI does not matter.
  flags = isa[0] + ['-DENHANCE_ISA=' + name, '-Wno-psabi']
  cpu_builds += static_library('enhance-' + name, cpu_operations,
    c_args: flags, dependencies: openmp_dep, kwargs: internal)
  foreach lanes : isa[1]
    cpu_builds += static_library(f'enhance-fill-@lanes@-@name@', 'inpaint/fill.c',
      c_args: flags + f'-DENHANCE_LANES=@lanes@', dependencies: openmp_dep, kwargs: internal)
  endforeach
endforeach

cpu_dep = declare_dependency(link_with: cpu_builds, dependencies: [core_dep, openmp_dep])
