# XNNPACK for WebAssembly, which its own CMake files do not cover. Of pthreadpool, only the header is used.
# SOURCES is a folder that holds xnnpack, pthreadpool and fxdiv. Unless WHOLE is set, only the files in linked.txt are compiled.
cmake_minimum_required(VERSION 3.25)
project(xnnpack_wasm C CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_INSTALL_MESSAGE NEVER)
set(XNN ${SOURCES}/xnnpack)
set(POOL ${SOURCES}/pthreadpool)

# emcc takes longer to start than Clang takes to compile most of these files, so Clang is run with the flags that emcc would add.
execute_process(COMMAND ${CMAKE_C_COMPILER} --cflags OUTPUT_VARIABLE emcc_flags OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
foreach(language C CXX)
  string(REPLACE "<CMAKE_${language}_COMPILER>" "\"$ENV{EM_LLVM_ROOT}/clang\" ${emcc_flags}"
         CMAKE_${language}_COMPILE_OBJECT "${CMAKE_${language}_COMPILE_OBJECT}")
endforeach()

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
     ${XNN}/src/tables/*.c ${XNN}/src/reference/packing.cc)
list(FILTER operators EXCLUDE REGEX "/src/(subgraph|runtime|tensor|memory-planner)\\.c$")

# The linker would drop the other files' code. `npm run list-xnnpack` writes the list.
if(NOT WHOLE)
  file(STRINGS linked.txt linked)
  foreach(group fixed_kernels relaxed_kernels operators)
    foreach(path ${${group}})
      cmake_path(GET path FILENAME name)
      if(NOT name IN_LIST linked)
        list(REMOVE_ITEM ${group} ${path})
      endif()
    endforeach()
  endforeach()
endif()

# The element-wise operators refer to every kernel that they can choose. This leaves out those that the core never asks
# for: see src/backends/cpu/xnnpack_omissions.cpp. Take a name off its list to use that kernel.
function(omit_configs file kind)
  list(TRANSFORM ARGN REPLACE ".+" "xnn_init_\\0_config=tensorlane_no_${kind}_config")
  set_property(SOURCE ${XNN}/src/operators/${file} APPEND PROPERTY COMPILE_DEFINITIONS ${ARGN})
endfunction()
omit_configs(unary-elementwise-nc.c unary f32_clamp f32_elu f32_exp f32_gelu f32_log f32_rsqrt f32_sqrt f32_to_f16_cvt
             f16_to_f32_cvt qs8_cvt qu8_cvt qs8_lrelu qu8_lrelu f32_abs f32_hswish f32_lrelu f32_neg f32_rndd f32_rndne
             f32_rndu f32_sigmoid f32_sqr f32_tanh)
omit_configs(unary-elementwise-nc.c lut x8_lut)
omit_configs(reduce-nd.c unary f32_to_f16_cvt)
omit_configs(binary-elementwise-nd.c binary f32_vadd f32_vcopysign f32_vdiv f32_vmax f32_vmin f32_vmul f32_vprelu
             f32_vsqrdiff f32_vsub)

# Code that only creates, reshapes and sets up operators is compiled for size.
set(cold ${operators})
list(FILTER cold INCLUDE REGEX "/src/(operators/.*|configs/.*|microparams-init|normalization)\\.c$")
set_property(SOURCE ${cold} PROPERTY COMPILE_OPTIONS -Oz)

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
