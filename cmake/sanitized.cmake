# The module for Node with the CPU backend and XNNPACK under AddressSanitizer. scripts/test-sanitized.js builds it, and
# provides that XNNPACK. The rest of the core is sanitized natively, so its objects are the ordinary ones.
file(GLOB_RECURSE backend_sources CONFIGURE_DEPENDS src/backends/cpu/*.cpp)
# Its arena has gaps for the fences.
add_executable(sanitized EXCLUDE_FROM_ALL ${backend_sources} src/base/arena.cpp tests/sanitized/options.cpp
               "$<FILTER:$<TARGET_OBJECTS:core>,EXCLUDE,/(backends/cpu/[a-z0-9_/]+|base/arena|bindings/allocation)\\.cpp\\.o$>")
add_dependencies(sanitized core)
set_target_properties(sanitized PROPERTIES SUFFIX .js EXPORT_COMPILE_COMMANDS OFF
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/../sanitized/modules)
target_include_directories(sanitized PRIVATE src)
target_include_directories(sanitized SYSTEM PRIVATE ${GENERATED} ${XNNPACK}/include)
target_compile_definitions(sanitized PRIVATE NDEBUG FLATBUFFERS_LOCALE_INDEPENDENT=0 TENSORLANE_FENCES)
target_precompile_headers(sanitized PRIVATE ${standard_headers} <graph/graph.h>)
# The stack is left alone: an exception from code that is not sanitized would leave it poisoned.
target_compile_options(sanitized PRIVATE -O1 -fsanitize=address "SHELL:-mllvm -asan-stack=0" ${wasm_features})
target_link_libraries(sanitized PRIVATE ${PROJECT_BINARY_DIR}/../sanitized/libxnnpack.a)
target_link_options(sanitized PRIVATE -O2 --profiling-funcs -fsanitize=address ${module_options} ${thread_options}
                    -sENVIRONMENT=node -sASSERTIONS=0 -sINITIAL_MEMORY=64MB -sMAXIMUM_MEMORY=2GB)
