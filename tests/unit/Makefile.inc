AM_CPPFLAGS += $(CHECK_CFLAGS)

# The default for programs that name no libraries of their own.
LDADD = tests/support/libsuite.a tests/libscenarios.a $(support) $(standin)/libnccl.so.2 \
	$(CHECK_LIBS) -lm

unit_tests = \
	tests/unit/test_scenarios

check_PROGRAMS += $(unit_tests)
TESTS += $(unit_tests)
