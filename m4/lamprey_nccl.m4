# LAMPREY_NCCL
# Finds nccl.h, which the plugin needs, and the library, which only the GPU tests do.
# Sets NCCL_HOME, NCCL_CPPFLAGS, NCCL_LIBS, NCCL_LIBDIR and have_nccl_library.
AC_DEFUN([LAMPREY_NCCL], [
AC_REQUIRE([LAMPREY_CUDA])
AC_ARG_WITH([nccl],
  [AS_HELP_STRING([--with-nccl=DIR],
    [NCCL 2.28.3 or later, with include/ and lib/ @<:@default: NCCL_HOME, the CUDA toolkit, the
     system@:>@])])

AS_CASE([$with_nccl],
  [no], [AC_MSG_ERROR([Lamprey cannot be built without NCCL's header])],
  [''|yes], [nccl_search="$NCCL_HOME $cuda_home /usr/local /usr"],
  [nccl_search=$with_nccl])
AC_MSG_CHECKING([for nccl.h])
nccl_home=
for nccl_candidate in $nccl_search; do
  AS_IF([test -f "$nccl_candidate/include/nccl.h"],
    [nccl_home=$(cd "$nccl_candidate" && pwd); break])
done
AC_MSG_RESULT([${nccl_home:-no}])
AS_IF([test -z "$nccl_home"],
  [AC_MSG_ERROR([no include/nccl.h in $nccl_search; pass --with-nccl=DIR, or run scripts/quickstart])])
AS_IF([test "$nccl_home" != /usr], [NCCL_CPPFLAGS="-isystem $nccl_home/include"])

AC_MSG_CHECKING([whether nccl.h is of 2.28.3 or later])
saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$NCCL_CPPFLAGS $CUDA_CPPFLAGS $CPPFLAGS"
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#include <nccl.h>
_Static_assert(NCCL_VERSION_CODE >= 22803, "too old");
]])],
  [AC_MSG_RESULT([yes])],
  [AC_MSG_RESULT([no])
   AC_MSG_ERROR([$nccl_home/include/nccl.h is older than 2.28.3, or does not compile; pass --with-nccl=DIR])])
CPPFLAGS=$saved_CPPFLAGS

AC_MSG_CHECKING([for libnccl.so.2])
have_nccl_library=no
for nccl_libdir in "$nccl_home/lib" "$nccl_home/lib64" "$nccl_home"/lib/*-linux-gnu; do
  AS_IF([test -f "$nccl_libdir/libnccl.so.2"],
    [have_nccl_library=yes; NCCL_LIBDIR=$nccl_libdir; break])
done
AC_MSG_RESULT([${NCCL_LIBDIR:-no}])
# By file name, since NVIDIA's wheels have no libnccl.so. A run path yields to LD_LIBRARY_PATH.
NCCL_LIBS="$NCCL_LIBDIR/libnccl.so.2 -Wl,--enable-new-dtags,-rpath,$NCCL_LIBDIR"
NCCL_LIBS="$NCCL_LIBS -Wl,--allow-shlib-undefined"
AC_SUBST([NCCL_HOME], [$nccl_home])
AC_SUBST([NCCL_CPPFLAGS])
AC_SUBST([NCCL_LIBS])
AC_SUBST([NCCL_LIBDIR])
])
