TESTS += tests/models/spin.test
EXTRA_DIST += \
	tests/models/activation.pml \
	tests/models/barrier.pml \
	tests/models/calls.pml \
	tests/models/common.pml \
	tests/models/kernel.pml \
	tests/models/lamport.pml \
	tests/models/spin.test \
	tests/models/zero_copy.pml
