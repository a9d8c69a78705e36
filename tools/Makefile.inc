noinst_LIBRARIES += tools/libsupport.a
tools_libsupport_a_SOURCES = \
	tools/support/gpu.c \
	tools/support/gpu.h \
	tools/support/inputs.c \
	tools/support/inputs.h \
	tools/support/memory.c \
	tools/support/memory.h \
	tools/support/numbers.c \
	tools/support/numbers.h \
	tools/support/overhear.c \
	tools/support/overhear.h \
	tools/support/require.c \
	tools/support/require.h \
	tools/support/sample.c \
	tools/support/sample.h \
	tools/support/stats.c \
	tools/support/stats.h \
	tools/support/world.c \
	tools/support/world.h

support = tools/libsupport.a plugin/libcore.a
mpi_support = tools/libsupport.a tools/libmpiworld.a $(support)

noinst_PROGRAMS += tools/machine
tools_machine_SOURCES = tools/machine.c
tools_machine_LDADD = $(support)

if HAVE_RANKS
noinst_LIBRARIES += tools/libmpiworld.a
tools_libmpiworld_a_SOURCES = tools/support/world_mpi.c tools/support/world_mpi.h
tools_libmpiworld_a_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CPPFLAGS)

noinst_PROGRAMS += tools/bench
tools_bench_SOURCES = tools/bench.c
tools_bench_LDADD = $(mpi_support) $(MPI_LIBS) $(NCCL_LIBS) -lm
endif

script_environment = top_srcdir='$(abs_top_srcdir)' top_builddir='$(abs_top_builddir)' \
	MPIRUN='$(MPIRUN)' NCCL_LIBDIR='$(NCCL_LIBDIR)' WHY_NO_RANKS='$(WHY_NO_RANKS)'

.PHONY: bench
bench: all-am
	@$(script_environment) bash $(top_srcdir)/scripts/bench.sh
