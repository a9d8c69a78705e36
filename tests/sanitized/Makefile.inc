# Each of these tests makes its own programs, if it finds the sanitizers' runtimes.
TESTS += tests/sanitized/fuzz.test
EXTRA_DIST += tests/sanitized/fuzz.test tests/sanitized/sanitizers.sh

# libFuzzer comes only with clang, whichever compiler builds the rest.
CLANG = clang
AM_TESTS_ENVIRONMENT += export CLANG='$(CLANG)';
FUZZ_COMPILE = $(CLANG) $(DEFS) -I$(top_builddir) $(AM_CPPFLAGS) $(CPPFLAGS) -std=c11 -g -O1 \
	-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

fuzz_core = tests/sanitized/libfuzzcore.a
fuzz_targets = \
	tests/sanitized/fuzz_guest \
	tests/sanitized/fuzz_host \
	tests/sanitized/fuzz_settings \
	tests/sanitized/fuzz_tuning
fuzz_support = \
	tests/sanitized/fuzz.c \
	tests/sanitized/fuzz.h \
	tests/sanitized/script.c \
	tests/sanitized/script.h
EXTRA_DIST += $(fuzz_support) $(fuzz_targets:=.c)
CLEANFILES += $(fuzz_core) $(fuzz_targets)

# The ordinary library is out of date whenever one of its sources or headers has changed.
$(fuzz_core): plugin/libcore.a
	$(AM_V_at)rm -rf $@ $@.parts && $(MKDIR_P) $@.parts
	$(AM_V_GEN)for source in $(plugin_libcore_a_SOURCES); do \
		case $$source in *.c) $(FUZZ_COMPILE) -c -o $@.parts/`basename $$source .c`.o \
			$(top_srcdir)/$$source || exit;; esac; \
	done
	$(AM_V_at)$(AR) $(ARFLAGS) $@ $@.parts/*.o && $(RANLIB) $@ && rm -r $@.parts

FUZZ_LINK = $(FUZZ_COMPILE) -fsanitize=fuzzer -o $@ $(top_srcdir)/$@.c \
	$(top_srcdir)/tests/sanitized/fuzz.c
FUZZ_MEETING = $(top_srcdir)/tests/sanitized/script.c -Wl,--wrap=lamprey_channel_listen

$(fuzz_targets): $(fuzz_core) $(fuzz_support)
tests/sanitized/fuzz_guest: tests/sanitized/fuzz_guest.c
	$(AM_V_GEN)$(FUZZ_LINK) $(FUZZ_MEETING) $(fuzz_core) \
		-Wl,--wrap=lamprey_channel_connect,--wrap=lamprey_channel_send
tests/sanitized/fuzz_host: tests/sanitized/fuzz_host.c
	$(AM_V_GEN)$(FUZZ_LINK) $(FUZZ_MEETING) $(fuzz_core)
tests/sanitized/fuzz_settings: tests/sanitized/fuzz_settings.c
	$(AM_V_GEN)$(FUZZ_LINK) $(fuzz_core) -Wl,--wrap=write,--wrap=lamprey_report_is_new
tests/sanitized/fuzz_tuning: tests/sanitized/fuzz_tuning.c
	$(AM_V_GEN)$(FUZZ_LINK) $(fuzz_core)

TESTS += tests/sanitized/scenarios.test
EXTRA_DIST += tests/sanitized/scenarios.test tests/sanitized/thread.supp

# The stand-in stays as it is: its kernels would be slow, and they run on fibers.
sanitized_programs = \
	tests/sanitized/address/liblamprey.so.0 \
	tests/sanitized/address/libnccl-tuner-lamprey.so \
	tests/sanitized/address/run_scenario \
	tests/sanitized/thread/liblamprey.so.0 \
	tests/sanitized/thread/libnccl-tuner-lamprey.so \
	tests/sanitized/thread/run_scenario
EXTRA_PROGRAMS += $(sanitized_programs)
CLEANFILES += $(sanitized_programs)

address_flags = $(AM_CFLAGS) -fsanitize=address,undefined -fno-sanitize-recover=all \
	-fno-omit-frame-pointer
thread_flags = $(AM_CFLAGS) -fsanitize=thread

whole_plugin = $(libnccl_tuner_lamprey_so_SOURCES) $(plugin_libcore_a_SOURCES) \
	$(plugin_libhook_a_SOURCES)
# With clang, the runtime is in the program alone.
sanitized_plugin_flags = $(libnccl_tuner_lamprey_so_LDFLAGS) -Wl,-z,undefs

tests_sanitized_address_libnccl_tuner_lamprey_so_SOURCES = $(whole_plugin)
tests_sanitized_address_libnccl_tuner_lamprey_so_CFLAGS = $(address_flags)
tests_sanitized_address_libnccl_tuner_lamprey_so_LDFLAGS = $(sanitized_plugin_flags)

tests_sanitized_thread_libnccl_tuner_lamprey_so_SOURCES = $(whole_plugin)
tests_sanitized_thread_libnccl_tuner_lamprey_so_CFLAGS = $(thread_flags)
tests_sanitized_thread_libnccl_tuner_lamprey_so_LDFLAGS = $(sanitized_plugin_flags)

tests_sanitized_address_liblamprey_so_0_SOURCES = $(liblamprey_so_0_SOURCES) $(plugin_libcore_a_SOURCES)
tests_sanitized_address_liblamprey_so_0_CFLAGS = $(address_flags)
tests_sanitized_address_liblamprey_so_0_LDFLAGS = $(liblamprey_so_0_LDFLAGS) -Wl,-z,undefs

tests_sanitized_thread_liblamprey_so_0_SOURCES = $(liblamprey_so_0_SOURCES) $(plugin_libcore_a_SOURCES)
tests_sanitized_thread_liblamprey_so_0_CFLAGS = $(thread_flags)
tests_sanitized_thread_liblamprey_so_0_LDFLAGS = $(liblamprey_so_0_LDFLAGS) -Wl,-z,undefs

tests_sanitized_address_run_scenario_SOURCES = tests/sanitized/run_scenario.c
tests_sanitized_address_run_scenario_CFLAGS = $(address_flags)
tests_sanitized_address_run_scenario_LDADD = $(suite) tests/sanitized/address/liblamprey.so.0 -lm

tests_sanitized_thread_run_scenario_SOURCES = tests/sanitized/run_scenario.c
tests_sanitized_thread_run_scenario_CFLAGS = $(thread_flags)
tests_sanitized_thread_run_scenario_LDADD = $(suite) tests/sanitized/thread/liblamprey.so.0 -lm
