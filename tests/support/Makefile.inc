check_LIBRARIES += tests/support/libsuite.a
tests_support_libsuite_a_SOURCES = \
	tests/support/on_standin.c \
	tests/support/on_standin.h \
	tests/support/suite.h \
	tests/support/suite_main.c

# The stand-in: a CUDA driver, NVML and NCCL that run on the CPU.
AM_CXXFLAGS = -std=c++17 $(WARNINGS) -fPIC -fno-strict-aliasing -pthread

check_PROGRAMS += \
	tests/support/standin/libcuda.so.1 \
	tests/support/standin/libnvidia-ml.so.1 \
	tests/support/standin/libnccl.so.2

tests_support_standin_libcuda_so_1_SOURCES = \
	tests/support/cpu_primitives.hpp \
	tests/support/standin/devices.cpp \
	tests/support/standin/driver.cpp \
	tests/support/standin/driver.hpp \
	tests/support/standin/graphs.cpp \
	tests/support/standin/grid.cpp \
	tests/support/standin/grid.hpp \
	tests/support/standin/inspect.h \
	tests/support/standin/kernels.cpp \
	tests/support/standin/launch.cpp \
	tests/support/standin/machine.cpp \
	tests/support/standin/machine.hpp \
	tests/support/standin/memory.cpp \
	tests/support/standin/memory.hpp \
	tests/support/standin/streams.cpp \
	tests/support/standin/streams.hpp \
	tests/support/standin/tasks.cpp \
	tests/support/standin/tasks.hpp
tests_support_standin_libcuda_so_1_LDFLAGS = $(SHARED) -Wl,-Bsymbolic,-soname,libcuda.so.1

tests_support_standin_libnvidia_ml_so_1_SOURCES = \
	tests/support/standin/machine.cpp \
	tests/support/standin/nvml.cpp
tests_support_standin_libnvidia_ml_so_1_LDFLAGS = $(SHARED) -Wl,-soname,libnvidia-ml.so.1

standin_nccl_sources = \
	tests/support/standin/nccl/comm.h \
	tests/support/standin/nccl/creation.c \
	tests/support/standin/nccl/enqueue.c \
	tests/support/standin/nccl/exchange.c \
	tests/support/standin/nccl/exchange.h \
	tests/support/standin/nccl/lifecycle.c \
	tests/support/standin/nccl/queries.c \
	tests/support/standin/nccl/tuner.c \
	tests/support/standin/nccl/windows.c
tests_support_standin_libnccl_so_2_SOURCES = $(standin_nccl_sources)
tests_support_standin_libnccl_so_2_CFLAGS = $(C11_FLAGS) -fPIC
tests_support_standin_libnccl_so_2_LDFLAGS = $(SHARED) -Wl,-soname,libnccl.so.2
tests_support_standin_libnccl_so_2_LDADD = $(support) -lm
