ACLOCAL_AMFLAGS = -I m4
ARFLAGS = cr

AM_DISTCHECK_CONFIGURE_FLAGS = NVCC='$(NVCC)' --with-nccl='$(NCCL_HOME)'

WARNINGS = -Wall -Wextra -Wshadow -Wformat=2 -Wundef
NVCC_WARNINGS =
if WERROR
WARNINGS += -Werror
NVCC_WARNINGS += -Werror all-warnings
endif

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) $(NCCL_CPPFLAGS) $(CUDA_CPPFLAGS)
C11_FLAGS = -std=c11 $(WARNINGS) -Wstrict-prototypes -Wmissing-prototypes
AM_CFLAGS = $(C11_FLAGS) -fPIC -fvisibility=hidden

# Shared objects are built as programs with -shared: they have no version and need no Libtool.
SHARED = -shared -Wl,-z,defs

noinst_LIBRARIES =
noinst_PROGRAMS =
check_LIBRARIES =
check_PROGRAMS =
EXTRA_LIBRARIES =
EXTRA_PROGRAMS =
CLEANFILES =
dist_doc_DATA = LICENSE README.md
manualdir = $(docdir)/docs
dist_manual_DATA = \
	docs/api.md \
	docs/architecture.md \
	docs/arithmetic.md \
	docs/building.md \
	docs/clients.md \
	docs/command.md \
	docs/contributing.md \
	docs/faults.md \
	docs/limits.md \
	docs/performance.md \
	docs/performance.svg \
	docs/protocols.md \
	docs/settings.md \
	docs/statistics.md \
	docs/troubleshooting.md \
	docs/tuning.md

EXTRA_DIST = \
	examples/decoder.py \
	examples/pipeline.c \
	scripts/apt.sh \
	scripts/nvidia_packages.py \
	scripts/portable-build \
	scripts/quickstart \
	scripts/ranks.sh

include $(top_srcdir)/kernels/Makefile.inc
include $(top_srcdir)/plugin/Makefile.inc
include $(top_srcdir)/plugin/api/Makefile.inc
include $(top_srcdir)/tools/Makefile.inc
include $(top_srcdir)/tests/Makefile.inc

.PHONY: print-bindir print-lint-flags
print-bindir:
	@echo '$(bindir)'

print-lint-flags:
	@echo -D_GNU_SOURCE -I$(abs_top_srcdir) -I$(abs_top_srcdir)/include -I$(abs_top_builddir) \
		$(NCCL_CPPFLAGS) $(CUDA_CPPFLAGS) \
		$(MPI_CPPFLAGS) $(WARNINGS) '-DSOURCE_DIR="."' '-DBUILD_DIR="."' \
		'-DLIBDIR_FROM_BINDIR="."' '-DNCCL_LIBDIR="."'
