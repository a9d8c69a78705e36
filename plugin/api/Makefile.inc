include_HEADERS = include/lamprey.h include/lamprey_mpi.h include/lamprey_nccl.h

tunerexec_PROGRAMS += liblamprey.so.0
liblamprey_so_0_SOURCES = \
	plugin/api/all_reduce.c \
	plugin/api/config.c \
	plugin/api/config.h \
	plugin/api/create.c \
	plugin/api/fatbin.S \
	plugin/api/local.c \
	plugin/api/member.c \
	plugin/api/member.h \
	plugin/api/query.c \
	plugin/api/status.c \
	plugin/api/status.h
liblamprey_so_0_LDADD = plugin/libcore.a
# nodelete: a graph that outlives its team still calls back into the library.
liblamprey_so_0_LDFLAGS = $(SHARED) -Wl,-z,nodelete,-z,relro,-z,now -Wl,-soname,liblamprey.so.0 \
	-Wl,--version-script=$(top_srcdir)/plugin/api/exports.map
EXTRA_liblamprey_so_0_DEPENDENCIES = plugin/api/exports.map
EXTRA_DIST += plugin/api/exports.map plugin/api/lamprey.pc.in

plugin/api/fatbin.$(OBJEXT): kernels/zero_copy.fatbin

# Its paths start from its own folder, so that an installed tree can be moved.
pkgconfigdir = $(libdir)/pkgconfig
nodist_pkgconfig_DATA = lamprey.pc
CLEANFILES += lamprey.pc
lamprey.pc: plugin/api/lamprey.pc.in Makefile
	$(AM_V_GEN)sed -e 's|%VERSION%|$(VERSION)|' \
		-e "s|%INCLUDEDIR%|`realpath -ms --relative-to='$(libdir)' '$(includedir)'`|" \
		$(top_srcdir)/plugin/api/lamprey.pc.in >$@

install-exec-hook:
	ln -sf liblamprey.so.0 '$(DESTDIR)$(libdir)/liblamprey.so'

uninstall-local:
	rm -f '$(DESTDIR)$(libdir)/liblamprey.so'
