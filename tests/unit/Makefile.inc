AM_CPPFLAGS += $(CHECK_CFLAGS)
test_paths = -DSOURCE_DIR='"$(abs_top_srcdir)"' -DBUILD_DIR='"$(abs_top_builddir)"'

unit_tests = \
	tests/unit/test_api \
	tests/unit/test_api_teams \
	tests/unit/test_bad_messages \
	tests/unit/test_chain \
	tests/unit/test_exit \
	tests/unit/test_faults \
	tests/unit/test_handover \
	tests/unit/test_interruption \
	tests/unit/test_killed_job \
	tests/unit/test_late_library \
	tests/unit/test_ledger \
	tests/unit/test_other_users \
	tests/unit/test_proxy \
	tests/unit/test_rebind \
	tests/unit/test_rebind_no_pie \
	tests/unit/test_rendezvous \
	tests/unit/test_routing \
	tests/unit/test_scenarios \
	tests/unit/test_settings \
	tests/unit/test_setup \
	tests/unit/test_standin \
	tests/unit/test_static \
	tests/unit/test_statistics \
	tests/unit/test_suspension \
	tests/unit/test_tuning

check_PROGRAMS += $(unit_tests)
TESTS += $(unit_tests) tests/unit/command.test tests/unit/doctor.test tests/unit/run.test \
	tests/unit/ways_in.test

suite = tests/support/libsuite.a tests/libscenarios.a $(fork_support) $(standin)/libnccl.so.2
tests_unit_test_api_LDADD = $(suite) liblamprey.so.0 $(CHECK_LIBS) -lm
tests_unit_test_api_teams_LDADD = $(suite) liblamprey.so.0 $(CHECK_LIBS) -lm
tests_unit_test_exit_LDADD = $(suite) $(CHECK_LIBS) -lm
tests_unit_test_faults_LDADD = $(suite) $(CHECK_LIBS) -lm
tests_unit_test_handover_LDADD = $(suite) $(CHECK_LIBS) -lm
tests_unit_test_interruption_LDADD = $(suite) $(CHECK_LIBS) -lm
tests_unit_test_ledger_LDADD = $(suite) $(CHECK_LIBS) -lm
tests_unit_test_proxy_LDFLAGS = -rdynamic
tests_unit_test_proxy_LDADD = $(suite) $(CHECK_LIBS) -lm
tests_unit_test_rendezvous_LDADD = $(suite) $(CHECK_LIBS) -lm
tests_unit_test_routing_LDADD = $(suite) $(CHECK_LIBS) -lm
tests_unit_test_scenarios_LDADD = $(suite) $(CHECK_LIBS) -lm
tests_unit_test_setup_LDADD = $(suite) $(CHECK_LIBS) -lm
tests_unit_test_standin_LDADD = $(suite) $(CHECK_LIBS) -lm
tests_unit_test_suspension_LDADD = $(suite) $(CHECK_LIBS) -lm

tests_unit_test_chain_CPPFLAGS = $(AM_CPPFLAGS) $(test_paths)
tests_unit_test_chain_LDADD = $(suite) $(CHECK_LIBS) -lm

tests_unit_test_tuning_SOURCES = tests/unit/test_tuning.c tools/measure/labels.c tools/measure/tune.c
tests_unit_test_tuning_CPPFLAGS = $(AM_CPPFLAGS) $(test_paths)
tests_unit_test_tuning_LDADD = $(suite) $(CHECK_LIBS) -lm

# The wiretap stands in for two of libc's functions, also in the plugin.
rehearsal_sources = \
	tests/support/rehearsal.c \
	tests/support/rehearsal.h \
	tests/support/wiretap.c \
	tests/support/wiretap.h
tests_unit_test_bad_messages_SOURCES = tests/unit/test_bad_messages.c $(rehearsal_sources)
tests_unit_test_bad_messages_LDFLAGS = -rdynamic
tests_unit_test_bad_messages_LDADD = $(suite) $(CHECK_LIBS) -lm
tests_unit_test_killed_job_SOURCES = tests/unit/test_killed_job.c $(rehearsal_sources)
tests_unit_test_killed_job_LDFLAGS = -rdynamic
tests_unit_test_killed_job_LDADD = $(suite) $(CHECK_LIBS) -lm
tests_unit_test_other_users_SOURCES = tests/unit/test_other_users.c $(rehearsal_sources)
tests_unit_test_other_users_LDFLAGS = -rdynamic
tests_unit_test_other_users_LDADD = $(suite) $(CHECK_LIBS) -lm

# It exports its NCCL, as some frameworks do.
tests_unit_test_static_SOURCES = tests/unit/test_static.c $(standin_nccl_sources)
tests_unit_test_static_CFLAGS = $(fixture_flags)
tests_unit_test_static_LDFLAGS = -rdynamic
tests_unit_test_static_LDADD = tests/support/libsuite.a tests/libscenarios.a $(fork_support) \
	$(CHECK_LIBS) -lm

check_PROGRAMS += tests/support/run_on_standin
tests_support_run_on_standin_LDADD = $(suite) -lm

check_PROGRAMS += tests/fixtures/libmodule.so
tests_fixtures_libmodule_so_SOURCES = tests/fixtures/module.c
tests_fixtures_libmodule_so_CFLAGS = $(fixture_flags)
tests_fixtures_libmodule_so_LDFLAGS = $(SHARED)
tests_fixtures_libmodule_so_LDADD = $(standin)/libnccl.so.2

# It brings its own NCCL, as a wheel does.
check_PROGRAMS += tests/fixtures/libwheel.so
tests_fixtures_libwheel_so_SOURCES = tests/fixtures/module.c
tests_fixtures_libwheel_so_CFLAGS = $(fixture_flags)
tests_fixtures_libwheel_so_LDFLAGS = $(SHARED) -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../support/standin'
tests_fixtures_libwheel_so_LDADD = $(standin)/libnccl.so.2

check_PROGRAMS += tests/fixtures/libold_nccl.so
tests_fixtures_libold_nccl_so_SOURCES = tests/fixtures/old_nccl.c
tests_fixtures_libold_nccl_so_CFLAGS = $(fixture_flags)
tests_fixtures_libold_nccl_so_LDFLAGS = $(SHARED)

check_PROGRAMS += tests/fixtures/libinterposer.so
tests_fixtures_libinterposer_so_SOURCES = tests/fixtures/interposer.c
tests_fixtures_libinterposer_so_CFLAGS = $(fixture_flags)
tests_fixtures_libinterposer_so_LDFLAGS = $(SHARED)

tests_unit_test_settings_SOURCES = tests/unit/test_settings.c plugin/nccl/environment.c
tests_unit_test_settings_CPPFLAGS = $(AM_CPPFLAGS) $(test_paths)
tests_unit_test_settings_LDADD = $(suite) $(CHECK_LIBS) -lm

tests_unit_test_statistics_SOURCES = tests/unit/test_statistics.c plugin/nccl/stats_name.c \
	plugin/nccl/tally.c
tests_unit_test_statistics_CPPFLAGS = $(AM_CPPFLAGS) $(test_paths)
tests_unit_test_statistics_LDADD = $(suite) $(CHECK_LIBS) -lm

tests_unit_test_late_library_CPPFLAGS = $(AM_CPPFLAGS) $(test_paths)
tests_unit_test_late_library_LDADD = $(suite) $(CHECK_LIBS) -lm

check_PROGRAMS += tests/unit/fixtures/libextension.so
tests_unit_fixtures_libextension_so_SOURCES = \
	tests/unit/fixtures/extension.c \
	tests/unit/fixtures/extension.h
tests_unit_fixtures_libextension_so_CFLAGS = $(fixture_flags)
tests_unit_fixtures_libextension_so_LDFLAGS = $(SHARED)
tests_unit_fixtures_libextension_so_LDADD = $(standin)/libnccl.so.2

# Rebinding: one caller, linked in each way that changes where its import is kept.
fixtures = tests/unit/fixtures
provider = $(fixtures)/libprovider.so
find_provider = -Wl,-rpath,$(abs_top_builddir)/$(fixtures)

tests_unit_test_rebind_SOURCES = tests/unit/test_rebind.c tests/unit/fixtures/caller.c
tests_unit_test_rebind_CPPFLAGS = $(AM_CPPFLAGS) $(test_paths)
tests_unit_test_rebind_CFLAGS = $(C11_FLAGS) -fPIE
tests_unit_test_rebind_LDFLAGS = -pie $(find_provider)
tests_unit_test_rebind_LDADD = tests/support/libsuite.a plugin/libhook.a $(provider) $(CHECK_LIBS)

tests_unit_test_rebind_no_pie_SOURCES = $(tests_unit_test_rebind_SOURCES)
tests_unit_test_rebind_no_pie_CPPFLAGS = $(tests_unit_test_rebind_CPPFLAGS)
tests_unit_test_rebind_no_pie_CFLAGS = $(C11_FLAGS) -fno-pie
tests_unit_test_rebind_no_pie_LDFLAGS = -no-pie $(find_provider)
tests_unit_test_rebind_no_pie_LDADD = $(tests_unit_test_rebind_LDADD)

check_PROGRAMS += \
	tests/unit/fixtures/libprovider.so \
	tests/unit/fixtures/libsecond.so \
	tests/unit/fixtures/libreplacement.so \
	tests/unit/fixtures/liblazy.so \
	tests/unit/fixtures/libnow.so \
	tests/unit/fixtures/libnoplt.so

tests_unit_fixtures_libprovider_so_SOURCES = \
	tests/unit/fixtures/provider.c \
	tests/unit/fixtures/provider.h
tests_unit_fixtures_libprovider_so_CFLAGS = $(fixture_flags)
tests_unit_fixtures_libprovider_so_LDFLAGS = $(SHARED) -Wl,-soname,libprovider.so

tests_unit_fixtures_libsecond_so_SOURCES = tests/unit/fixtures/provider.c
tests_unit_fixtures_libsecond_so_CFLAGS = $(fixture_flags) -DANSWER=FROM_SECOND_COPY
tests_unit_fixtures_libsecond_so_LDFLAGS = $(SHARED)

tests_unit_fixtures_libreplacement_so_SOURCES = tests/unit/fixtures/provider.c
tests_unit_fixtures_libreplacement_so_CFLAGS = $(fixture_flags) -DANSWER=FROM_REPLACEMENT
tests_unit_fixtures_libreplacement_so_LDFLAGS = $(SHARED)

tests_unit_fixtures_liblazy_so_SOURCES = tests/unit/fixtures/caller.c
tests_unit_fixtures_liblazy_so_CFLAGS = $(fixture_flags) -DCALLS_ONLY
tests_unit_fixtures_liblazy_so_LDFLAGS = $(SHARED) -Wl,-z,lazy
tests_unit_fixtures_liblazy_so_LDADD = $(provider)

tests_unit_fixtures_libnow_so_SOURCES = tests/unit/fixtures/caller.c
tests_unit_fixtures_libnow_so_CFLAGS = $(fixture_flags) -DCALLS_ONLY
tests_unit_fixtures_libnow_so_LDFLAGS = $(SHARED) -Wl,-z,now,-z,relro
tests_unit_fixtures_libnow_so_LDADD = $(provider)

tests_unit_fixtures_libnoplt_so_SOURCES = tests/unit/fixtures/caller.c
tests_unit_fixtures_libnoplt_so_CFLAGS = $(fixture_flags) -fno-plt
tests_unit_fixtures_libnoplt_so_LDFLAGS = $(SHARED) -Wl,-z,relro
tests_unit_fixtures_libnoplt_so_LDADD = $(provider)
