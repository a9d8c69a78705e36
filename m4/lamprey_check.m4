# LAMPREY_CHECK
# Finds Check, which the tests without a GPU need. Sets CHECK_CFLAGS, CHECK_LIBS and have_check.
AC_DEFUN([LAMPREY_CHECK], [
AC_ARG_WITH([check],
  [AS_HELP_STRING([--without-check], [leave out the tests that need the Check library])])
AC_ARG_VAR([CHECK_CFLAGS], [compiler flags for Check, instead of pkg-config's])
AC_ARG_VAR([CHECK_LIBS], [linker flags for Check, instead of pkg-config's])

have_check=no
AS_IF([test "$with_check" != no], [
  # Not PKG_CHECK_MODULES, whose absence would break autoreconf for those who want no tests.
  AS_IF([test -z "$CHECK_LIBS"], [
    CHECK_CFLAGS=$(${PKG_CONFIG:-pkg-config} --cflags check 2>/dev/null)
    CHECK_LIBS=$(${PKG_CONFIG:-pkg-config} --libs check 2>/dev/null)
  ])
  AC_MSG_CHECKING([for Check])
  saved_CFLAGS=$CFLAGS saved_LIBS=$LIBS
  CFLAGS="$CHECK_CFLAGS $CFLAGS" LIBS="$CHECK_LIBS $LIBS"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <check.h>]], [[srunner_set_tap(0, "-");]])],
    [have_check=yes])
  CFLAGS=$saved_CFLAGS LIBS=$saved_LIBS
  AC_MSG_RESULT([$have_check])
  AS_IF([test "$with_check" = yes && test $have_check = no],
    [AC_MSG_ERROR([--with-check was given, but Check was not found])])
])
])
