noinst_LIBRARIES += plugin/libcore.a plugin/libhook.a

plugin_libcore_a_SOURCES = \
	plugin/core/batch.c \
	plugin/core/batch.h \
	plugin/core/board.c \
	plugin/core/board.h \
	plugin/core/call.h \
	plugin/core/channel.c \
	plugin/core/channel.h \
	plugin/core/clock.h \
	plugin/core/driver.c \
	plugin/core/driver.h \
	plugin/core/fatbin.S \
	plugin/core/hash.h \
	plugin/core/kernels.c \
	plugin/core/kernels.h \
	plugin/core/links.c \
	plugin/core/links.h \
	plugin/core/meeting.c \
	plugin/core/meeting.h \
	plugin/core/order.c \
	plugin/core/order.h \
	plugin/core/plan.c \
	plugin/core/plan.h \
	plugin/core/probe.c \
	plugin/core/probe.h \
	plugin/core/report.c \
	plugin/core/report.h \
	plugin/core/scratch.c \
	plugin/core/scratch.h \
	plugin/core/settings.c \
	plugin/core/settings.h \
	plugin/core/setup.c \
	plugin/core/setup.h \
	plugin/core/team.c \
	plugin/core/team.h

plugin/core/fatbin.$(OBJEXT): kernels/lamprey.fatbin

plugin_libhook_a_SOURCES = \
	plugin/hook/imports.c \
	plugin/hook/imports.h \
	plugin/hook/rebind.c \
	plugin/hook/rebind.h

tunerexecdir = $(libdir)
tunerexec_PROGRAMS = libnccl-tuner-lamprey.so

libnccl_tuner_lamprey_so_SOURCES = \
	include/nccl_tuner_abi.h \
	plugin/nccl/activation.c \
	plugin/nccl/activation.h \
	plugin/nccl/api.h \
	plugin/nccl/comm.c \
	plugin/nccl/comm.h \
	plugin/nccl/enqueue.c \
	plugin/nccl/enqueue.h \
	plugin/nccl/environment.c \
	plugin/nccl/environment.h \
	plugin/nccl/group.c \
	plugin/nccl/group.h \
	plugin/nccl/intercept.c \
	plugin/nccl/intercept.h \
	plugin/nccl/lifecycle.c \
	plugin/nccl/messages.c \
	plugin/nccl/messages.h \
	plugin/nccl/registry.c \
	plugin/nccl/registry.h \
	plugin/nccl/request.c \
	plugin/nccl/request.h \
	plugin/nccl/shrink.c \
	plugin/nccl/shrink.h \
	plugin/nccl/tuner.c
libnccl_tuner_lamprey_so_LDADD = plugin/libcore.a plugin/libhook.a
# nodelete: NCCL unloads its tuner with the last communicator, and rebound imports would dangle.
libnccl_tuner_lamprey_so_LDFLAGS = $(SHARED) -Wl,-z,nodelete,-z,relro,-z,now \
	-Wl,-soname,libnccl-tuner-lamprey.so \
	-Wl,--version-script=$(top_srcdir)/plugin/nccl/exports.map
EXTRA_libnccl_tuner_lamprey_so_DEPENDENCIES = plugin/nccl/exports.map
EXTRA_DIST += plugin/nccl/exports.map
