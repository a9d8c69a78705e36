kernel_sources = \
	kernels/args.h \
	kernels/barrier.cuh \
	kernels/barrier_one_shot.cuh \
	kernels/barrier_two_shot.cuh \
	kernels/count_replay.cuh \
	kernels/entries.cuh \
	kernels/entry_points.cuh \
	kernels/fatbin.cu \
	kernels/lamport.cuh \
	kernels/lamport_one_shot.cuh \
	kernels/lamport_two_shot.cuh \
	kernels/message.cuh \
	kernels/operations.cuh \
	kernels/pack.cuh \
	kernels/ptx.cuh \
	kernels/reduce.cuh \
	kernels/region.cuh \
	kernels/spoil.cuh \
	kernels/stripes.cuh \
	kernels/thread_state.cuh \
	kernels/types.cuh \
	kernels/wait.cuh \
	kernels/words.cuh \
	kernels/zero_copy.cu \
	kernels/zero_copy.cuh \
	kernels/zero_copy_entry_points.cuh \
	kernels/zero_copy_one_shot.cuh \
	kernels/zero_copy_two_shot.cuh

EXTRA_DIST += $(kernel_sources)
CLEANFILES += kernels/lamprey.fatbin kernels/zero_copy.fatbin

# Fused multiply-adds could differ from kernel to kernel.
MAKE_FATBIN = $(NVCC) -std=c++17 -fmad=false --threads 0 -fatbin -Xfatbin -compress-all \
	$(NVCC_ARCH_FLAGS) $(NVCC_WARNINGS) $(NVCCFLAGS) -I$(top_srcdir)

# config.h names the architectures.
kernels/lamprey.fatbin: $(kernel_sources) config.h
	$(AM_V_at)$(MKDIR_P) kernels
	$(AM_V_GEN)$(MAKE_FATBIN) -o $@ $(top_srcdir)/kernels/fatbin.cu

kernels/zero_copy.fatbin: $(kernel_sources) config.h
	$(AM_V_at)$(MKDIR_P) kernels
	$(AM_V_GEN)$(MAKE_FATBIN) -o $@ $(top_srcdir)/kernels/zero_copy.cu
