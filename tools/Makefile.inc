noinst_LIBRARIES += tools/libsupport.a tools/libforkworld.a
tools_libsupport_a_SOURCES = \
	tools/support/direct.c \
	tools/support/direct.h \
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
	tools/support/survey.c \
	tools/support/survey.h \
	tools/support/world.c \
	tools/support/world.h

tools_libforkworld_a_SOURCES = tools/support/world_fork.c tools/support/world_fork.h

support = tools/libsupport.a plugin/libcore.a
fork_support = tools/libsupport.a tools/libforkworld.a $(support)
mpi_support = tools/libsupport.a tools/libmpiworld.a $(support)

noinst_PROGRAMS += tools/machine
tools_machine_SOURCES = tools/machine.c
tools_machine_LDADD = $(support)

if HAVE_RANKS
noinst_LIBRARIES += tools/libmpiworld.a
tools_libmpiworld_a_SOURCES = tools/support/world_mpi.c tools/support/world_mpi.h
tools_libmpiworld_a_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CPPFLAGS)
endif

noinst_LIBRARIES += tools/libcommand.a
tools_libcommand_a_SOURCES = \
	tools/command/child.c \
	tools/command/child.h \
	tools/command/complain.h \
	tools/command/layout.c \
	tools/command/layout.h \
	tools/command/nccl_conf.c \
	tools/command/nccl_conf.h \
	tools/command/nccl_version.h \
	tools/command/nccls.c \
	tools/command/nccls.h \
	tools/command/options.c \
	tools/command/options.h \
	tools/command/usage.c \
	tools/command/usage.h \
	tools/command/variables.c \
	tools/command/variables.h
tools_libcommand_a_CPPFLAGS = $(AM_CPPFLAGS) -DNCCL_LIBDIR='"$(NCCL_LIBDIR)"' \
	-DLIBDIR_FROM_BINDIR="\"`realpath -ms --relative-to='$(bindir)' '$(libdir)'`\""
$(tools_libcommand_a_OBJECTS): Makefile

bin_PROGRAMS = bin/lamprey
bin_lamprey_SOURCES = \
	plugin/nccl/environment.c \
	tools/command/commands.h \
	tools/command/main.c \
	tools/command/run.c \
	tools/doctor/checkup.c \
	tools/doctor/checkup.h \
	tools/doctor/doctor.c \
	tools/doctor/examine.c \
	tools/doctor/json.c \
	tools/doctor/sums.c \
	tools/doctor/text.c
bin_lamprey_LDADD = tools/libcommand.a $(support) -lm
dist_man1_MANS = docs/lamprey.1

shimexec_PROGRAMS += lamprey/measure
lamprey_measure_SOURCES = \
	tools/measure/contest.c \
	tools/measure/contest.h \
	tools/measure/entry.c \
	tools/measure/entry.h \
	tools/measure/fatbin.S \
	tools/measure/json.c \
	tools/measure/labels.c \
	tools/measure/labels.h \
	tools/measure/launch.c \
	tools/measure/launch.h \
	tools/measure/main.c \
	tools/measure/mps.c \
	tools/measure/mps.h \
	tools/measure/output.h \
	tools/measure/progress.c \
	tools/measure/progress.h \
	tools/measure/setup_cost.c \
	tools/measure/setup_cost.h \
	tools/measure/svg.c \
	tools/measure/table.c \
	tools/measure/timing.c \
	tools/measure/timing.h \
	tools/measure/trial.h \
	tools/measure/tune.c
lamprey_measure_LDADD = tools/libcommand.a $(fork_support) liblamprey.so.0 \
	lamprey/libnccl.so.2 -lm
# The shim only lends it NCCL's names: the command chooses a real one, which may lack the newest.
lamprey_measure_LDFLAGS = -Wl,-z,lazy,--allow-shlib-undefined,--enable-new-dtags,-rpath,'$$ORIGIN/..'

# An NCCL that the quickstart fetched would otherwise go with the build folder.
install-exec-local:
	case '$(NCCL_LIBDIR)' in "`pwd -P`"/* | '$(abs_top_builddir)'/*) \
		$(MKDIR_P) '$(DESTDIR)$(shimexecdir)/nccl' && \
		$(INSTALL_DATA) '$(NCCL_LIBDIR)/libnccl.so.2' '$(DESTDIR)$(shimexecdir)/nccl';; \
	esac

uninstall-hook:
	rm -f '$(DESTDIR)$(shimexecdir)/nccl/libnccl.so.2' '$(DESTDIR)$(jaxdir)'/__pycache__/*.pyc
	for folder in '$(DESTDIR)$(shimexecdir)' '$(DESTDIR)$(docdir)'; do \
		test ! -d "$$folder" || find "$$folder" -type d -empty -delete || exit; \
	done

EXTRA_DIST += tools/measure/fillers.cu tools/measure/fillers.cuh
CLEANFILES += tools/measure/fillers.fatbin lamprey-bench.json lamprey-bench.svg
tools/measure/fatbin.$(OBJEXT): tools/measure/fillers.fatbin
tools/measure/fillers.fatbin: tools/measure/fillers.cu tools/measure/fillers.cuh \
		$(kernel_sources) config.h
	$(AM_V_at)$(MKDIR_P) tools/measure
	$(AM_V_GEN)$(MAKE_FATBIN) -o $@ $(top_srcdir)/tools/measure/fillers.cu

script_environment = top_srcdir='$(abs_top_srcdir)' top_builddir='$(abs_top_builddir)' \
	MPIRUN='$(MPIRUN)' NCCL_LIBDIR='$(NCCL_LIBDIR)' WHY_NO_RANKS='$(WHY_NO_RANKS)'

.PHONY: bench
bench: all-am
	@bin/lamprey bench $${RANKS:+--ranks "$$RANKS"}
