AC_PREREQ([2.69])
AC_INIT([Lamprey], [0.1.0], [], [lamprey])
AC_CONFIG_SRCDIR([plugin/nccl/tuner.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.15 foreign subdir-objects tar-ustar -Wall -Werror])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AC_PROG_AWK
AC_PROG_RANLIB
AM_PROG_AS
AM_PROG_AR

# Both are part of libc itself from glibc 2.34 on.
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([pthread_rwlock_rdlock], [pthread])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [turn compiler warnings into errors])])
AM_CONDITIONAL([WERROR], [test "$enable_werror" = yes])

LAMPREY_CUDA
LAMPREY_NCCL
LAMPREY_MPI
LAMPREY_CHECK

AS_IF([test $have_mpi = no], [AC_SUBST([WHY_NO_RANKS], ["configured without Open MPI"])],
      [test $have_nccl_library = no], [WHY_NO_RANKS="configured without libnccl.so.2"])
AM_CONDITIONAL([HAVE_RANKS], [test -z "$WHY_NO_RANKS"])
AM_CONDITIONAL([HAVE_CHECK], [test $have_check = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AC_MSG_NOTICE([Lamprey $PACKAGE_VERSION for $cuda_archs, with $NVCC and the NCCL in $nccl_home])
AS_IF([test $have_check = no],
  [AC_MSG_NOTICE([left out: the unit tests and the CPU stand-in, which need Check])])
AS_IF([test -n "$WHY_NO_RANKS"],
  [AC_MSG_NOTICE([left out: the GPU tests; $WHY_NO_RANKS])])
