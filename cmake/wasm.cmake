# The core is compiled once, and linked into each variant that js/wasm/variants.ts chooses from.
file(GLOB_RECURSE simd_sources CONFIGURE_DEPENDS src/backends/cpu/simd/*.cpp)
list(REMOVE_ITEM cpu_sources ${simd_sources})
file(GLOB_RECURSE bindings CONFIGURE_DEPENDS bindings/*.cpp)
list(FILTER bindings EXCLUDE REGEX "/bindings/(tosa|webgpu|pixels)\\.cpp$")
target_sources(core PRIVATE ${cpu_sources} ${bindings})
target_include_directories(core SYSTEM PRIVATE ${XNNPACK}/include)
target_compile_definitions(core PRIVATE NDEBUG)
# The names that RTTI keeps for each lambda in a std::function would be in the download.
set(wasm_features -fwasm-exceptions -msimd128 -matomics -mbulk-memory -fno-math-errno -fno-rtti)
target_compile_options(core PRIVATE -Oz ${wasm_features})

foreach(simd relaxed fixed)
  add_library(${simd}_tiles OBJECT ${simd_sources})
  target_include_directories(${simd}_tiles PRIVATE src)
  target_compile_options(${simd}_tiles PRIVATE -O2 -fno-exceptions -msimd128 -matomics -mbulk-memory -fno-math-errno)
  target_precompile_headers(${simd}_tiles PRIVATE ${standard_headers})
endforeach()
target_compile_options(relaxed_tiles PRIVATE -mrelaxed-simd)

# Emscripten has a log and a pow of doubles that do without 8 KB of tables. It would link them only with a slower memcpy.
enable_language(C)
set(musl ${EMSCRIPTEN_ROOT_PATH}/system/lib/libc/musl)
add_library(small_math OBJECT ${musl}/src/math/log_small.c ${musl}/src/math/pow_small.c)
set_target_properties(small_math PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(small_math PRIVATE ${musl}/src/internal ${musl}/src/include ${musl}/arch/emscripten)
target_compile_options(small_math PRIVATE -Os -w -fno-builtin -matomics -mbulk-memory)
add_custom_target(objects)
add_dependencies(objects core fixed_tiles relaxed_tiles small_math)

# Code that loops over elements is compiled for speed, and the rest for size.
file(GLOB hot_sources CONFIGURE_DEPENDS src/backends/reference/*.cpp)
set_source_files_properties(${hot_sources} src/graph/tensor.cpp src/graph/shape.cpp src/graph/quantization.cpp
                            src/graph/block_quantized.cpp src/formats/tflite/operators/detection.cpp
                            src/formats/tflite/operators/lstm_integer.cpp src/formats/tflite/operators/signal.cpp src/ops/complex.cpp
                            PROPERTIES COMPILE_OPTIONS -Os)
set_source_files_properties(src/base/small_blocks.cpp src/base/sha256.cpp src/numerics/order.cpp
                            src/numerics/suppression.cpp PROPERTIES COMPILE_OPTIONS -Os)
set_source_files_properties(
  src/backends/cpu/layers/blocks.cpp src/graph/packed_array.cpp
  src/backends/cpu/layers/packing.cpp src/backends/cpu/layers/fused_depthwise.cpp src/backends/cpu/layers/windows.cpp
  src/backends/cpu/layers/winograd.cpp src/backends/cpu/scan.cpp
  src/backends/cpu/pthreadpool.cpp src/backends/cpu/unary.cpp src/backends/cpu/workers.cpp
  src/backends/cpu/elementwise.cpp src/backends/reference/movement.cpp
  src/backends/reference/elementwise.cpp src/numerics/fourier.cpp
  src/numerics/fixed_point.cpp src/numerics/fixed_point_lanes.cpp src/numerics/integer_products.cpp
  PROPERTIES COMPILE_OPTIONS -O2)
# A header that was precompiled for size cannot serve a file that is compiled for speed.
get_target_property(core_sources core SOURCES)
foreach(source ${core_sources})
  get_source_file_property(options ${source} COMPILE_OPTIONS)
  if("-O2" IN_LIST options)
    set_property(SOURCE ${source} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
  endif()
endforeach()

set(module_options -fwasm-exceptions -fno-rtti -Wno-version-check -sMODULARIZE -sEXPORT_ES6 -sFILESYSTEM=0
    -sDYNAMIC_EXECUTION=0 -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=1MB -sINCOMING_MODULE_JS_API=instantiateWasm,wasmMemory)
# Workers are added once they are known to load: see js/wasm/threads.ts.
set(thread_options -pthread -Wno-pthreads-mem-growth -sPTHREAD_POOL_SIZE=0 -sDEFAULT_PTHREAD_STACK_SIZE=128KB
    -sEXPORTED_RUNTIME_METHODS=wasmMemory,PThread)

function(add_module name environment simd threading)
  add_executable(${name} $<TARGET_OBJECTS:core> $<TARGET_OBJECTS:${simd}_tiles> $<TARGET_OBJECTS:small_math>)
  set_target_properties(${name} PROPERTIES SUFFIX .js RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/modules)
  target_link_libraries(${name} PRIVATE ${XNNPACK}/lib/libxnnpack_${simd}.a)
  # Moving every function that has one caller into it would add 5 KB of brotli, as the code then repeats itself less.
  set(passes --one-caller-inline-max-function-size=40)
  # These save 2 KB more. Functions in the order of their sources, and data with its zeros, compress better.
  list(APPEND passes --skip-pass=reorder-functions --skip-pass=memory-packing --skip-pass=coalesce-locals
       --coalesce-locals-learning --converge)
  list(JOIN passes "," passes)
  target_link_options(${name} PRIVATE -sBINARYEN_EXTRA_PASSES=${passes})
  target_link_options(${name} PRIVATE -O3 ${module_options} -sENVIRONMENT=${environment} -sINITIAL_MEMORY=4MB
                      -sMAXIMUM_MEMORY=4GB)
  if(threading STREQUAL "threads")
    target_link_options(${name} PRIVATE ${thread_options})
  else()
    target_link_options(${name} PRIVATE -sEXPORTED_RUNTIME_METHODS=wasmMemory)
  endif()
endfunction()

# One glue file for both the web and Node would break bundlers.
add_module(relaxed.web web,worker relaxed threads)
add_module(relaxed.node node relaxed threads)
add_module(fixed.web web,worker fixed threads)
add_module(fixed.node node fixed threads)
add_module(plain.web web,worker fixed plain)
include(cmake/sanitized.cmake)

# A side module takes from the core what it refers to. It has no glue, so one file serves the web and Node.
function(add_side_module name)
  add_executable(${name} "$<FILTER:$<TARGET_OBJECTS:core>,EXCLUDE,/(backends/cpu|bindings)/[a-z0-9_/]+\\.cpp\\.o$>")
  add_dependencies(${name} core)
  target_link_options(${name} PRIVATE -O2 -fwasm-exceptions -Wno-version-check --no-entry -sFILESYSTEM=0
                      -sALLOW_MEMORY_GROWTH -sINITIAL_MEMORY=4MB -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=1MB)
  # Its sources are compiled as one, since most of their time goes into the same headers. The second target is never
  # built: it gives clang-tidy and editors a command for each file.
  set_target_properties(${name} PROPERTIES SUFFIX .wasm UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/modules)
  add_library(${name}_by_file OBJECT EXCLUDE_FROM_ALL)
  foreach(target ${name} ${name}_by_file)
    target_sources(${target} PRIVATE ${${name}_sources} bindings/${name}.cpp)
    target_include_directories(${target} PRIVATE src)
    target_include_directories(${target} SYSTEM PRIVATE ${GENERATED})
    target_compile_definitions(${target} PRIVATE NDEBUG FLATBUFFERS_LOCALE_INDEPENDENT=0)
    target_compile_options(${target} PRIVATE -Oz -fwasm-exceptions -msimd128 -mbulk-memory -fno-math-errno -fno-rtti)
  endforeach()
endfunction()

add_side_module(tosa)
add_side_module(webgpu)

# The kernels for images have no glue either, and need nothing of the core.
add_executable(pixels ${pixel_sources} bindings/pixels.cpp)
set_target_properties(pixels PROPERTIES SUFFIX .wasm RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/modules)
target_include_directories(pixels PRIVATE src)
target_compile_definitions(pixels PRIVATE NDEBUG)
target_compile_options(pixels PRIVATE -O2 -fno-exceptions -fno-rtti -msimd128 -mbulk-memory -fno-math-errno)
target_link_options(pixels PRIVATE -O2 -fno-exceptions -Wno-version-check --no-entry -sFILESYSTEM=0 -sMALLOC=emmalloc
                    -sEXPORTED_FUNCTIONS=_malloc,_free -sALLOW_MEMORY_GROWTH -sIMPORTED_MEMORY -sINITIAL_MEMORY=2MB
                    -sMAXIMUM_MEMORY=2GB)
