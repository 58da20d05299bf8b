/* src/arch/arch.h: all that the recorder needs from a CPU. Each folder beside it supplies a cpu.h, which
 * the include path selects, and the functions below. */
#ifndef SRC_ARCH_ARCH_H
#define SRC_ARCH_ARCH_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cpu.h"

#endif
