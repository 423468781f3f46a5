# Builds the wasm modules under Emscripten, and otherwise the native tests. scripts/ configures both.
# TOOLS is a prefix with FlatBuffers and GoogleTest. PROTOZERO is that library's source. XNNPACK is where cmake/xnnpack was installed.
cmake_minimum_required(VERSION 3.25)
project(tensorlane CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Werror -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.)

# Only FlatBuffers' own headers are exposed, since the prefix also holds the host's.
set(GENERATED ${PROJECT_BINARY_DIR}/generated)
file(COPY ${TOOLS}/include/flatbuffers DESTINATION ${GENERATED})
file(GLOB schemas CONFIGURE_DEPENDS schema/*.fbs)
list(TRANSFORM schemas REPLACE ".*/(.*)\\.fbs" "${GENERATED}/\\1_generated.h" OUTPUT_VARIABLE readers)
add_custom_command(
  OUTPUT ${readers}
  COMMAND ${TOOLS}/bin/flatc --cpp --cpp-std c++17 --scoped-enums --no-emit-min-max-enum-values -o ${GENERATED} ${schemas}
  DEPENDS ${schemas})
add_custom_target(readers DEPENDS ${readers})

# The CPU backend's kernels need XNNPACK, which is built for wasm only.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
set(cpu_sources ${sources})
list(FILTER cpu_sources INCLUDE REGEX "/src/backends/cpu/")
list(FILTER cpu_sources EXCLUDE REGEX "/memory_plan\\.cpp$")
# The TOSA exporter, the WebGPU planner and the kernels for images are wasm files of their own.
file(GLOB_RECURSE tosa_sources CONFIGURE_DEPENDS src/export/tosa/*.cpp)
file(GLOB_RECURSE webgpu_sources CONFIGURE_DEPENDS src/backends/webgpu/planner/*.cpp)
file(GLOB pixel_sources CONFIGURE_DEPENDS src/pixels/*.cpp)
list(REMOVE_ITEM sources ${cpu_sources} ${tosa_sources} ${webgpu_sources} ${pixel_sources})

add_library(core OBJECT ${sources})
add_dependencies(core readers)
target_compile_definitions(core PUBLIC FLATBUFFERS_LOCALE_INDEPENDENT=0)
target_include_directories(core PUBLIC src)
target_include_directories(core SYSTEM PUBLIC ${GENERATED} ${PROTOZERO}/include)

# Parsing these again for each file would take most of the build's time. clang-tidy does without them, and so finds missing includes.
set(standard_headers <algorithm> <array> <bit> <cmath> <cstring> <deque> <functional> <map> <memory> <numeric> <optional>
    <ranges> <set> <span> <string> <variant> <vector>)
target_precompile_headers(core PUBLIC ${standard_headers} <formats/tflite/schema.h> <graph/builder.h>)

if(EMSCRIPTEN)
  include(cmake/wasm.cmake)
else()
  include(cmake/native_tests.cmake)
endif()
