# LAMPREY_MPI
# Finds Open MPI, which the GPU tests need.
# Sets MPI_CPPFLAGS, MPI_LIBS, MPIRUN and have_mpi.
AC_DEFUN([LAMPREY_MPI], [
AC_ARG_WITH([mpi],
  [AS_HELP_STRING([--with-mpi=DIR],
    [Open MPI, for the GPU tests @<:@default: mpicc on PATH, if any@:>@])])

have_mpi=no
AS_IF([test "$with_mpi" != no], [
  AS_CASE([$with_mpi], [''|yes], [mpi_search=$PATH], [mpi_search=$with_mpi/bin])
  AC_PATH_PROGS([MPICC], [mpicc.openmpi mpicc], [], [$mpi_search])
  AC_PATH_PROGS([MPIRUN], [mpirun.openmpi mpirun], [], [$mpi_search])
  AS_IF([test -n "$MPICC" && test -n "$MPIRUN" &&
         mpi_compile=$("$MPICC" --showme:compile 2>/dev/null)], [
    MPI_CPPFLAGS=$(echo " $mpi_compile" | sed 's/ -I/ -isystem /g')
    MPI_LIBS=$("$MPICC" --showme:link)
    saved_CPPFLAGS=$CPPFLAGS
    CPPFLAGS="$MPI_CPPFLAGS $CPPFLAGS"
    AC_CHECK_HEADER([mpi.h], [have_mpi=yes])
    CPPFLAGS=$saved_CPPFLAGS
  ])
  AS_IF([test -n "$with_mpi" && test $have_mpi = no],
    [AC_MSG_ERROR([--with-mpi was given, but $mpi_search has no working Open MPI])])
])
AC_SUBST([MPI_CPPFLAGS])
AC_SUBST([MPI_LIBS])
])
