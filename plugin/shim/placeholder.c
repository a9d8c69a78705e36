/* Stands for the real NCCL when the shim is linked, so that the shim needs libnccl.so.2. */
const char lamprey_placeholder = 0;
