/* src/arch/aarch64/cpu-features.h: what varies between CPUs, for C and assembly. */
#ifndef SRC_ARCH_AARCH64_CPU_FEATURES_H
#define SRC_ARCH_AARCH64_CPU_FEATURES_H

/* Bit numbers in a64_features. */
#define HAS_ATOMICS 0
#define HAS_SVE 1
#define HAS_SME 2

#endif
