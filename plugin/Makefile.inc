noinst_LIBRARIES += plugin/libcore.a plugin/libhook.a

plugin_libcore_a_SOURCES = \
	plugin/core/batch.c \
	plugin/core/batch.h \
	plugin/core/board.c \
	plugin/core/board.h \
	plugin/core/call.c \
	plugin/core/call.h \
	plugin/core/channel.c \
	plugin/core/channel.h \
	plugin/core/clock.h \
	plugin/core/driver.c \
	plugin/core/driver.h \
	plugin/core/fatbin.S \
	plugin/core/handover.c \
	plugin/core/handover.h \
	plugin/core/hash.h \
	plugin/core/health.c \
	plugin/core/health.h \
	plugin/core/json.c \
	plugin/core/json.h \
	plugin/core/kernels.c \
	plugin/core/kernels.h \
	plugin/core/ledger.c \
	plugin/core/ledger.h \
	plugin/core/limits.c \
	plugin/core/limits.h \
	plugin/core/links.c \
	plugin/core/links.h \
	plugin/core/meeting.c \
	plugin/core/meeting.h \
	plugin/core/muster.c \
	plugin/core/muster.h \
	plugin/core/order.c \
	plugin/core/order.h \
	plugin/core/pinned.c \
	plugin/core/pinned.h \
	plugin/core/plan.c \
	plugin/core/plan.h \
	plugin/core/probe.c \
	plugin/core/probe.h \
	plugin/core/replays.c \
	plugin/core/replays.h \
	plugin/core/report.c \
	plugin/core/report.h \
	plugin/core/scratch.c \
	plugin/core/scratch.h \
	plugin/core/settings.c \
	plugin/core/settings.h \
	plugin/core/setup.c \
	plugin/core/setup.h \
	plugin/core/signals.c \
	plugin/core/signals.h \
	plugin/core/stall.c \
	plugin/core/stall.h \
	plugin/core/suspension.c \
	plugin/core/suspension.h \
	plugin/core/team.c \
	plugin/core/team.h \
	plugin/core/text.c \
	plugin/core/text.h \
	plugin/core/thread.h \
	plugin/core/tuned.c \
	plugin/core/tuned.h \
	plugin/core/tuning.c \
	plugin/core/tuning.h \
	plugin/core/watch.c \
	plugin/core/watch.h

plugin/core/fatbin.$(OBJEXT): kernels/lamprey.fatbin

plugin_libhook_a_SOURCES = \
	plugin/hook/imports.c \
	plugin/hook/imports.h \
	plugin/hook/objects.c \
	plugin/hook/objects.h \
	plugin/hook/rebind.c \
	plugin/hook/rebind.h

tunerexecdir = $(libdir)
tunerexec_PROGRAMS = libnccl-tuner-lamprey.so

libnccl_tuner_lamprey_so_SOURCES = \
	include/nccl_tuner_abi.h \
	plugin/nccl/activation.c \
	plugin/nccl/activation.h \
	plugin/nccl/admit.c \
	plugin/nccl/admit.h \
	plugin/nccl/api.h \
	plugin/nccl/chain.c \
	plugin/nccl/chain.h \
	plugin/nccl/check.c \
	plugin/nccl/check.h \
	plugin/nccl/chore.c \
	plugin/nccl/chore.h \
	plugin/nccl/comm.c \
	plugin/nccl/comm.h \
	plugin/nccl/dispatch.S \
	plugin/nccl/enqueue.c \
	plugin/nccl/enqueue.h \
	plugin/nccl/environment.c \
	plugin/nccl/environment.h \
	plugin/nccl/export.h \
	plugin/nccl/failure.c \
	plugin/nccl/failure.h \
	plugin/nccl/group.c \
	plugin/nccl/group.h \
	plugin/nccl/intercept.c \
	plugin/nccl/intercept.h \
	plugin/nccl/interruption.c \
	plugin/nccl/interruption.h \
	plugin/nccl/library.c \
	plugin/nccl/library.h \
	plugin/nccl/lifecycle.c \
	plugin/nccl/messages.c \
	plugin/nccl/messages.h \
	plugin/nccl/old_tuner.c \
	plugin/nccl/plugins.c \
	plugin/nccl/plugins.h \
	plugin/nccl/preload.c \
	plugin/nccl/proxy.c \
	plugin/nccl/proxy.h \
	plugin/nccl/registry.c \
	plugin/nccl/registry.h \
	plugin/nccl/relatives.c \
	plugin/nccl/relatives.h \
	plugin/nccl/request.c \
	plugin/nccl/request.h \
	plugin/nccl/route.c \
	plugin/nccl/serve.c \
	plugin/nccl/serve.h \
	plugin/nccl/shrink.c \
	plugin/nccl/shrink.h \
	plugin/nccl/stats_file.c \
	plugin/nccl/stats_file.h \
	plugin/nccl/stats_json.c \
	plugin/nccl/stats_json.h \
	plugin/nccl/stats_lines.c \
	plugin/nccl/stats_lines.h \
	plugin/nccl/stats_name.c \
	plugin/nccl/stats_name.h \
	plugin/nccl/summary.c \
	plugin/nccl/summary.h \
	plugin/nccl/tally.c \
	plugin/nccl/tally.h \
	plugin/nccl/tuner.c
libnccl_tuner_lamprey_so_LDADD = plugin/libcore.a plugin/libhook.a
# nodelete: NCCL unloads its tuner with the last communicator, and rebound imports would dangle.
libnccl_tuner_lamprey_so_LDFLAGS = $(SHARED) -Wl,-z,nodelete,-z,relro,-z,now \
	-Wl,-soname,libnccl-tuner-lamprey.so \
	-Wl,--version-script=$(top_srcdir)/plugin/nccl/exports.map
EXTRA_libnccl_tuner_lamprey_so_DEPENDENCIES = plugin/nccl/exports.map
EXTRA_DIST += plugin/nccl/exports.map

shimexecdir = $(libdir)/lamprey
shimexec_PROGRAMS = lamprey/libnccl.so.2

lamprey_libnccl_so_2_SOURCES = plugin/nccl/dispatch.S plugin/shim/shim.c
# The placeholder has the shim's own soname. At run time that means the real NCCL if it was loaded
# first, whose newer functions dlsym then finds through the shim; and otherwise the shim itself.
lamprey_libnccl_so_2_LDADD = libnccl-tuner-lamprey.so plugin/shim/placeholder.so
lamprey_libnccl_so_2_LDFLAGS = $(SHARED) -Wl,-z,nodelete,-z,relro,-z,now,--no-as-needed \
	-Wl,-soname,libnccl.so.2 -Wl,--enable-new-dtags,-rpath,'$$ORIGIN/..'

noinst_PROGRAMS += plugin/shim/placeholder.so
plugin_shim_placeholder_so_SOURCES = plugin/shim/placeholder.c
plugin_shim_placeholder_so_LDFLAGS = $(SHARED) -Wl,-soname,libnccl.so.2

jaxdir = $(shimexecdir)/python/jax_plugins
nodist_jax_DATA = lamprey/python/jax_plugins/__init__.py
EXTRA_DIST += plugin/shim/jax_plugins.py
CLEANFILES += $(nodist_jax_DATA)
lamprey/python/jax_plugins/__init__.py: plugin/shim/jax_plugins.py
	$(AM_V_at)$(MKDIR_P) lamprey/python/jax_plugins
	$(AM_V_GEN)cp -f $(top_srcdir)/plugin/shim/jax_plugins.py $@
