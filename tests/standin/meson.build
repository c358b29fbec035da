# The plugin once more, with backend.c in place of the CUDA back end. tests/standin.sh loads it.
shared_module('gstenhance', 'backend.c',
  objects: plugin.extract_objects(plugin_sources),
  include_directories: root_include,
  dependencies: plugin_deps,
  gnu_symbol_visibility: 'hidden',
)
