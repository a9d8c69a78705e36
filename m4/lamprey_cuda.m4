# LAMPREY_CUDA
# Finds nvcc and the driver API's headers, and chooses the GPU architectures.
# Sets NVCC, NVCCFLAGS, NVCC_ARCH_FLAGS, CUDA_CPPFLAGS, and CUDART_LIBS for the example.
AC_DEFUN([LAMPREY_CUDA], [
AC_ARG_WITH([cuda],
  [AS_HELP_STRING([--with-cuda=DIR],
    [the CUDA toolkit, 12.0 or later @<:@default: CUDA_HOME, nvcc on PATH, /usr/local/cuda@:>@])])
AC_ARG_WITH([cuda-arch],
  [AS_HELP_STRING([--with-cuda-arch=LIST],
    [GPU architectures, such as "80,90" @<:@default: those of 80, 90, 100 and 120 that nvcc
     knows@:>@. The newest also gets PTX])])
AC_ARG_VAR([NVCC], [CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [CUDA compiler flags])

AS_CASE([$with_cuda],
  [no], [AC_MSG_ERROR([Lamprey cannot be built without CUDA])],
  [''|yes], [cuda_search="${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin"],
  [cuda_search=$with_cuda/bin])
AC_PATH_PROG([NVCC], [nvcc], [], [$cuda_search])
AS_IF([test -z "$NVCC"],
  [AC_MSG_ERROR([no nvcc in $cuda_search; pass --with-cuda=DIR, or run scripts/quickstart])])

cuda_home=$(dirname "$(dirname "$(readlink -f "$NVCC")")")
for cuda_include in "$cuda_home/include" "$cuda_home"/targets/*/include; do
  # Debian's toolkit has its headers in /usr/include, which -isystem would move in the search.
  AS_IF([test -f "$cuda_include/cuda.h" && test "$cuda_include" != /usr/include],
    [CUDA_CPPFLAGS="-isystem $cuda_include -isystem $cuda_include/cccl"; break])
done
AC_SUBST([CUDA_CPPFLAGS])
for cuda_libdir in "$cuda_home"/lib* "$cuda_home"/targets/*/lib; do
  AS_IF([test -f "$cuda_libdir/libcudart_static.a"], [CUDART_LIBS=-L$cuda_libdir; break])
done
AC_SUBST([CUDART_LIBS], ["$CUDART_LIBS -lcudart_static -lrt"])

AC_MSG_CHECKING([for the headers of CUDA 12.0 or later])
saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$CUDA_CPPFLAGS $CPPFLAGS"
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#include <cuda.h>
#include <cudaTypedefs.h>
_Static_assert(CUDA_VERSION >= 12000, "too old");
]])],
  [AC_MSG_RESULT([yes])],
  [AC_MSG_RESULT([no])
   AC_MSG_ERROR([$cuda_home lacks the headers of CUDA 12.0 or later; pass --with-cuda=DIR])])
CPPFLAGS=$saved_CPPFLAGS

AC_MSG_CHECKING([which GPU architectures to build for])
cuda_known=$("$NVCC" --list-gpu-code | tr '\n' ' ')
AS_CASE([$with_cuda_arch],
  [''|yes], [cuda_wanted="80 90 100 120"; cuda_insist=no],
  [cuda_wanted=$(echo "$with_cuda_arch" | sed 's/sm_//g' | tr ',; ' '\n\n\n' | sort -nu)
   cuda_insist=yes])
cuda_archs=
for cuda_arch in $cuda_wanted; do
  AS_CASE([" $cuda_known "],
    [*" sm_$cuda_arch "*],
      [cuda_archs="${cuda_archs:+$cuda_archs }sm_$cuda_arch"
       cuda_newest=$cuda_arch
       NVCC_ARCH_FLAGS="$NVCC_ARCH_FLAGS -gencode=arch=compute_$cuda_arch,code=sm_$cuda_arch"],
    [AS_IF([test $cuda_insist = yes],
      [AC_MSG_ERROR([$NVCC cannot build for "$cuda_arch"; it knows $cuda_known])])])
done
AS_IF([test -z "$cuda_archs"], [AC_MSG_ERROR([no GPU architecture; $NVCC knows $cuda_known])])
NVCC_ARCH_FLAGS="$NVCC_ARCH_FLAGS -gencode=arch=compute_$cuda_newest,code=compute_$cuda_newest"
AC_MSG_RESULT([$cuda_archs])
AC_SUBST([NVCC_ARCH_FLAGS])
AC_DEFINE_UNQUOTED([LAMPREY_BUILT_FOR], ["$cuda_archs"], [The GPU architectures of the kernels.])
])
