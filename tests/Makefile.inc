# Every test speaks TAP, so that each case is counted and each skip shows its reason.
TEST_EXTENSIONS = .test
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
TEST_LOG_DRIVER = $(LOG_DRIVER)
TEST_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = export $(script_environment) REQUIRE_GPU='$(REQUIRE_GPU)' NVCC='$(NVCC)' \
	NCCL_HOME='$(NCCL_HOME)' CC='$(CC)' CXX='$(CXX)' \
	ENGINE_FLAGS='$(NCCL_CPPFLAGS) $(CUDA_CPPFLAGS) $(MPI_CPPFLAGS) $(MPI_LIBS)';

# Test programs run on the stand-in, also where there is a real driver.
standin = tests/support/standin
LOG_COMPILER = env LD_LIBRARY_PATH='$(abs_top_builddir)/$(standin):$(abs_top_builddir)'

script_tests = \
	tests/build/install.test \
	tests/build/library.test \
	tests/build/quickstart.test \
	tests/clients/bundled_nccl.test \
	tests/clients/killed_rank.test \
	tests/clients/linking.test \
	tests/clients/python.test \
	tests/gpu/api.test \
	tests/gpu/command.test \
	tests/gpu/faults.test \
	tests/gpu/first_large_call.test \
	tests/gpu/sanitizer.test \
	tests/gpu/scenarios.test \
	tests/gpu/soak.test
TESTS = $(script_tests)
EXTRA_DIST += $(script_tests) \
	tests/build/engine.c \
	tests/build/test_nvidia_packages.py \
	tests/clients/clients.sh \
	tests/clients/ctypes_all_reduce.py \
	tests/clients/cupy_all_reduce.py \
	tests/clients/jax_psum.py \
	tests/clients/killed_server.py \
	tests/clients/ranks.py \
	tests/clients/torch_all_reduce.py \
	tests/clients/torch_killed_rank.py \
	tests/fixtures/tuning-format-1.txt \
	tests/gpu/gpu.sh \
	tests/support/check_bench.py \
	tests/support/command.sh \
	tests/support/counts.sh \
	tests/support/tap.sh \
	tests/unit/command.test \
	tests/unit/doctor.test \
	tests/unit/left_out.test \
	tests/unit/run.test \
	tests/unit/ways_in.test
CLEANFILES += tests/gpu.lock

include $(top_srcdir)/tests/fixtures/Makefile.inc
include $(top_srcdir)/tests/models/Makefile.inc

check_LIBRARIES += tests/libscenarios.a
tests_libscenarios_a_SOURCES = \
	tests/scenarios/activation.c \
	tests/scenarios/api.h \
	tests/scenarios/api_calls.c \
	tests/scenarios/api_faults.c \
	tests/scenarios/api_zero_copy.c \
	tests/scenarios/arithmetic.c \
	tests/scenarios/buffers.c \
	tests/scenarios/crew.c \
	tests/scenarios/crew.h \
	tests/scenarios/endings.c \
	tests/scenarios/families.c \
	tests/scenarios/first_large_call.c \
	tests/scenarios/graphs.c \
	tests/scenarios/groups.c \
	tests/scenarios/insisting.c \
	tests/scenarios/job.c \
	tests/scenarios/job.h \
	tests/scenarios/mismatches.c \
	tests/scenarios/ordering.c \
	tests/scenarios/resources.c \
	tests/scenarios/scenarios.h \
	tests/scenarios/stalls.c \
	tests/scenarios/statistics.c \
	tests/scenarios/stats_file.c \
	tests/scenarios/stats_file.h \
	tests/scenarios/sums.c \
	tests/scenarios/suspension.c \
	tests/scenarios/threads.c \
	tests/scenarios/trouble.c \
	tests/scenarios/trouble.h \
	tests/support/later_nccl.h

if HAVE_RANKS
check_PROGRAMS += tests/gpu/run_scenarios
tests_gpu_run_scenarios_SOURCES = \
	tests/gpu/collectives.c \
	tests/gpu/early_launch.c \
	tests/gpu/fatbin.S \
	tests/gpu/kernels.c \
	tests/gpu/kernels.h \
	tests/gpu/residency.c \
	tests/gpu/run_scenarios.c \
	tests/gpu/scenarios.h \
	tests/gpu/short_buffer.c \
	tests/gpu/soak.c \
	tests/gpu/soak.h \
	tests/gpu/watchdog.c \
	tests/gpu/watchdog.h
tests_gpu_run_scenarios_LDFLAGS = -Wl,--enable-new-dtags,-rpath,'$(abs_top_builddir)'
tests_gpu_run_scenarios_LDADD = tests/libscenarios.a $(mpi_support) liblamprey.so.0 $(MPI_LIBS) \
	$(NCCL_LIBS) -lm

EXTRA_DIST += tests/gpu/kernels.cu
CLEANFILES += tests/gpu/kernels.fatbin
tests/gpu/fatbin.$(OBJEXT): tests/gpu/kernels.fatbin
tests/gpu/kernels.fatbin: tests/gpu/kernels.cu tests/gpu/soak.h config.h
	$(AM_V_at)$(MKDIR_P) tests/gpu
	$(AM_V_GEN)$(MAKE_FATBIN) -o $@ $(top_srcdir)/tests/gpu/kernels.cu

check_PROGRAMS += tests/clients/plain_sum
tests_clients_plain_sum_LDADD = $(mpi_support) $(MPI_LIBS) $(NCCL_LIBS) -lm

example_flags = $(AM_CPPFLAGS) -I$(top_srcdir)/include $(MPI_CPPFLAGS)
check_PROGRAMS += examples/pipeline
examples_pipeline_CPPFLAGS = $(example_flags)
examples_pipeline_LDADD = liblamprey.so.0 $(MPI_LIBS) $(NCCL_LIBS) $(CUDART_LIBS)

if HAVE_CHECK
check_PROGRAMS += examples/pipeline_on_standin
examples_pipeline_on_standin_SOURCES = examples/pipeline.c tests/support/standin/runtime.c
examples_pipeline_on_standin_CPPFLAGS = $(example_flags)
examples_pipeline_on_standin_LDADD = liblamprey.so.0 $(standin)/libnccl.so.2 $(support) $(MPI_LIBS)
endif

# Made by its test, if that finds a static NCCL.
tests/clients/static_sum: tests/clients/plain_sum.$(OBJEXT) $(mpi_support)
	$(AM_V_GEN)$(NVCC) -o $@ tests/clients/plain_sum.$(OBJEXT) $(mpi_support) '$(NCCL_STATIC)' \
		-forward-unknown-to-host-compiler $(MPI_LIBS) -lm
CLEANFILES += tests/clients/static_sum
endif

if HAVE_CHECK
include $(top_srcdir)/tests/support/Makefile.inc
include $(top_srcdir)/tests/races/Makefile.inc
include $(top_srcdir)/tests/unit/Makefile.inc
include $(top_srcdir)/tests/sanitized/Makefile.inc
else
TESTS += tests/unit/left_out.test
endif
