# XNNPACK for WebAssembly, which its own CMake files do not cover. Of pthreadpool, only the header is used.
# SOURCES is a folder that holds xnnpack, pthreadpool and fxdiv.
cmake_minimum_required(VERSION 3.25)
project(xnnpack_wasm C CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_INSTALL_MESSAGE NEVER)
set(XNN ${SOURCES}/xnnpack)
set(POOL ${SOURCES}/pthreadpool)

# With atomics and bulk memory, the same objects link with and without threads.
add_compile_options(-msimd128 -matomics -mbulk-memory -w -ffile-prefix-map=${SOURCES}=.)
add_compile_definitions(NDEBUG PTHREADPOOL_NO_DEPRECATED_API)
include_directories(${POOL}/include ${SOURCES}/fxdiv/include)

foreach(family scalar wasm wasmsimd wasmrelaxedsimd)
  include(${XNN}/cmake/gen/${family}_microkernels.cmake)
endforeach()
set(fixed_kernels ${PROD_SCALAR_MICROKERNEL_SRCS} ${PROD_WASM_MICROKERNEL_SRCS} ${PROD_WASMSIMD_MICROKERNEL_SRCS})
set(relaxed_kernels ${PROD_WASMRELAXEDSIMD_MICROKERNEL_SRCS})
list(TRANSFORM fixed_kernels PREPEND ${XNN}/)
list(TRANSFORM relaxed_kernels PREPEND ${XNN}/)
file(GLOB operators ${XNN}/src/*.c ${XNN}/src/operators/*.c ${XNN}/src/configs/*.c ${XNN}/src/enums/*.c
     ${XNN}/src/tables/*.c ${XNN}/src/reference/*.cc)
list(FILTER operators EXCLUDE REGEX "/src/(subgraph|runtime|tensor|memory-planner)\\.c$")

function(add_xnnpack_library name type)
  add_library(${name} ${type} ${ARGN})
  target_include_directories(${name} PRIVATE ${XNN}/include ${XNN}/src)
  target_compile_definitions(${name} PRIVATE XNN_ENABLE_CPUINFO=0 XNN_ENABLE_GEMM_M_SPECIALIZATION=1 XNN_LOG_LEVEL=0)
  target_compile_options(${name} PRIVATE "SHELL:-include math.h" -O2 -fno-exceptions -fno-math-errno)
endfunction()

# The operators choose their kernels when they are compiled, so they are compiled for each kind of SIMD.
add_xnnpack_library(fixed_kernels OBJECT ${fixed_kernels})
add_xnnpack_library(xnnpack_fixed STATIC ${operators} $<TARGET_OBJECTS:fixed_kernels>)
add_xnnpack_library(xnnpack_relaxed STATIC ${operators} ${relaxed_kernels} $<TARGET_OBJECTS:fixed_kernels>)
target_compile_options(xnnpack_relaxed PRIVATE -mrelaxed-simd)

install(TARGETS xnnpack_fixed xnnpack_relaxed DESTINATION lib)
install(FILES ${XNN}/include/xnnpack.h ${POOL}/include/pthreadpool.h DESTINATION include)
foreach(name xnnpack pthreadpool fxdiv)
  install(FILES ${SOURCES}/${name}/LICENSE DESTINATION licenses RENAME ${name}.txt)
endforeach()
