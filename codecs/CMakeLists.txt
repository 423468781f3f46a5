# The image decoders that Node uses, as one wasm file without glue. SOURCES is a folder that holds the libraries' sources.
# Their own CMake files are not used: those would probe the compiler for longer than the decoders take to compile.
cmake_minimum_required(VERSION 3.25)
project(codecs C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_MESSAGE NEVER)

# As for XNNPACK, Clang is run with the flags that emcc would add, since emcc is slow to start.
execute_process(COMMAND ${CMAKE_C_COMPILER} --cflags OUTPUT_VARIABLE emcc_flags OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "<CMAKE_C_COMPILER>" "\"$ENV{EM_LLVM_ROOT}/clang\" ${emcc_flags}" CMAKE_C_COMPILE_OBJECT "${CMAKE_C_COMPILE_OBJECT}")

add_compile_options(-O2 -msimd128 -mbulk-memory -ffile-prefix-map=${SOURCES}=. -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.)
add_compile_definitions(NDEBUG)
include_directories(SYSTEM ${PROJECT_BINARY_DIR})

# The files are patterns within the library's folder. The linker takes only what decoding needs.
function(add_codec name folder licence)
  list(TRANSFORM ARGN PREPEND ${SOURCES}/${folder}/ OUTPUT_VARIABLE patterns)
  file(GLOB files ${patterns})
  add_library(${name} STATIC ${files})
  target_compile_options(${name} PRIVATE -w)
  target_include_directories(${name} SYSTEM PUBLIC ${SOURCES}/${folder})
  install(FILES ${SOURCES}/${folder}/${licence} DESTINATION licenses RENAME ${name}.txt)
endfunction()

add_codec(libjpeg-turbo libjpeg-turbo LICENSE.md jcomapi.c jdapi*.c jdatasrc.c jdcoefct.c jdcolor.c jddctmgr.c jd*huff.c jdinput.c
          jdma*.c jdmerge.c jdpostct.c jdsample.c jerror.c jidct*.c jmemmgr.c jmemnobs.c jquant?.c jsimd_none.c jutils.c
          simd/arm/jidctint-neon.c simd/arm/jidctred-neon.c)
install(FILES ${SOURCES}/libjpeg-turbo/README.ijg DESTINATION licenses RENAME ijg.txt)
target_compile_definitions(libjpeg-turbo PRIVATE NO_GETENV NO_PUTENV)
# The bit buffer has 64 bits where that is a register's size but not a pointer's, which the library knows only as x32.
set_property(SOURCE ${SOURCES}/libjpeg-turbo/jdhuff.c ${SOURCES}/libjpeg-turbo/jdphuff.c PROPERTY COMPILE_DEFINITIONS __x86_64__)
# jpeg_simd.cpp replaces these stubs.
foreach(stub can_idct_islow idct_islow can_idct_4x4 idct_4x4 can_ycc_rgb ycc_rgb_convert)
  set_property(SOURCE ${SOURCES}/libjpeg-turbo/jsimd_none.c APPEND PROPERTY COMPILE_DEFINITIONS jsimd_${stub}=unused_${stub})
endforeach()
block()
  set(JPEG_LIB_VERSION 62)
  set(BITS_IN_JSAMPLE 8)
  set(MEM_SRCDST_SUPPORTED ON)
  set(INLINE "__inline__ __attribute__((always_inline))")
  set(SIZE_T 4)
  set(WITH_SIMD ON)
  configure_file(${SOURCES}/libjpeg-turbo/simd/arm/neon-compat.h.in neon-compat.h)
  configure_file(${SOURCES}/libjpeg-turbo/jconfig.h.in jconfig.h)
  configure_file(${SOURCES}/libjpeg-turbo/jconfigint.h.in jconfigint.h)
  configure_file(${SOURCES}/libjpeg-turbo/jversion.h.in jversion.h)
endblock()

add_codec(zlib zlib LICENSE adler32.c crc32.c inffast.c inflate.c inftrees.c uncompr.c zutil.c)

add_codec(libpng libpng1.6 LICENSE png.c pngerror.c pngget.c pngmem.c pngr*.c pngset.c pngtrans.c)
target_link_libraries(libpng PUBLIC zlib)
# A failure never returns, so nothing needs setjmp.
file(STRINGS ${SOURCES}/libpng1.6/scripts/pnglibconf.h.prebuilt png_settings REGEX "^#define PNG_")
list(FILTER png_settings EXCLUDE REGEX "PNG_(SETJMP|SIMPLIFIED|STDIO|CONSOLE_IO|WRITE|SAVE_INT_32)_")
list(JOIN png_settings "\n" png_settings)
file(CONFIGURE OUTPUT pnglibconf.h CONTENT "#define PNGLCONF_H\n${png_settings}\n")

add_codec(libwebp libwebp COPYING src/dec/*.c src/demux/demux.c src/utils/*.c src/dsp/cpu.c src/dsp/dec_clip_tables.c)
foreach(kernel alpha_processing dec filters lossless rescaler upsampling yuv)
  file(GLOB files ${SOURCES}/libwebp/src/dsp/${kernel}.c ${SOURCES}/libwebp/src/dsp/${kernel}_sse*.c)
  target_sources(libwebp PRIVATE ${files})
endforeach()
# Emscripten's headers turn SSE's intrinsics into wasm's. These macros are what emcc makes of -msse4.1.
target_compile_definitions(libwebp PRIVATE EMSCRIPTEN __SSE__ __SSE2__ __SSE3__ __SSSE3__ __SSE4_1__)

add_codec(giflib giflib COPYING dgif_lib.c gif_err.c gifalloc.c openbsd-reallocarray.c)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(codecs ${sources})
set_target_properties(codecs PROPERTIES SUFFIX .wasm)
target_compile_options(codecs PRIVATE -Wall -Wextra -Werror -fno-exceptions -fno-rtti)
target_link_libraries(codecs PRIVATE libjpeg-turbo libpng libwebp giflib)
# Nothing is thrown. The flag for exceptions picks the system libraries that Emscripten also compiles for tosa.wasm.
target_link_options(codecs PRIVATE -O2 -fwasm-exceptions -Wno-version-check --no-entry -sFILESYSTEM=0 -sALLOW_MEMORY_GROWTH
                    -sIMPORTED_MEMORY -sINITIAL_MEMORY=2MB -sMAXIMUM_MEMORY=2GB -sSTACK_SIZE=256KB -sEXPORTED_FUNCTIONS=_malloc,_free)
install(FILES $<TARGET_FILE:codecs> DESTINATION .)
