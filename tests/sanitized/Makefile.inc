check_PROGRAMS += tests/unit/test_trust
TESTS += tests/unit/test_trust
tests_unit_test_trust_SOURCES = \
	tests/sanitized/wiretap.c \
	tests/sanitized/wiretap.h \
	tests/unit/test_trust.c
tests_unit_test_trust_LDFLAGS = -rdynamic
tests_unit_test_trust_LDADD = $(suite) $(CHECK_LIBS) -lm
