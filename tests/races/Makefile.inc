# The test builds these itself, so that it can skip where ThreadSanitizer is missing.
TESTS += tests/races/races.test
EXTRA_DIST += tests/races/mutate.sh tests/races/races.test
EXTRA_LIBRARIES += tests/races/libharness.a
EXTRA_PROGRAMS += tests/races/product tests/races/mutants
CLEANFILES += tests/races/libharness.a tests/races/product tests/races/mutants tests/races/probe \
	tests/races/mutated/stamp tests/races/mutated/kernels/*.cuh

races_cxxflags = $(AM_CXXFLAGS) -fsanitize=thread

tests/races/probe: Makefile
	$(AM_V_at)$(MKDIR_P) tests/races
	$(AM_V_GEN)echo 'int main() {}' | $(CXX) $(races_cxxflags) $(CXXFLAGS) $(LDFLAGS) -o $@ -x c++ -

# Only the C++ is instrumented: ThreadSanitizer must not see the schedule.
tests_races_libharness_a_SOURCES = \
	plugin/core/call.c \
	plugin/core/plan.c \
	tests/races/calls.cpp \
	tests/races/calls.hpp \
	tests/races/columns.hpp \
	tests/races/from_c.hpp \
	tests/races/gpu.cpp \
	tests/races/gpu.hpp \
	tests/races/kernels.hpp \
	tests/races/main.cpp \
	tests/races/mutant.hpp \
	tests/races/primitives.cpp \
	tests/races/primitives.hpp \
	tests/races/producer.cpp \
	tests/races/producer.hpp \
	tests/races/schedule.c \
	tests/races/schedule.h \
	tests/races/team.cpp \
	tests/races/team.hpp \
	tests/races/transit.c \
	tests/races/transit.h
tests_races_libharness_a_CFLAGS = $(AM_CFLAGS)
tests_races_libharness_a_CXXFLAGS = $(races_cxxflags)

tests_races_product_SOURCES = tests/races/kernels.cpp
tests_races_product_CXXFLAGS = $(races_cxxflags)
tests_races_product_LDADD = tests/races/libharness.a

tests_races_mutants_SOURCES = tests/races/kernels.cpp
tests_races_mutants_CPPFLAGS = -iquote tests/races/mutated -include tests/races/mutant.hpp \
	$(AM_CPPFLAGS)
tests_races_mutants_CXXFLAGS = $(races_cxxflags)
tests_races_mutants_LDADD = tests/races/libharness.a
$(tests_races_mutants_OBJECTS): tests/races/mutated/stamp

tests/races/mutated/stamp: tests/races/mutate.sh $(kernel_sources)
	$(AM_V_GEN)bash $(top_srcdir)/tests/races/mutate.sh $(top_srcdir)/kernels \
		tests/races/mutated/kernels && touch $@
