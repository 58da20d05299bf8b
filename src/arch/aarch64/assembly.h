/* src/arch/aarch64/assembly.h: macros for the assembly files. */
/* clang-format off */
#include "src/arch/aarch64/cpu-features.h"
#include "src/arch/assembly.h"

	/* Loads a64_features into w<NUMBER>. */
	.macro	features number
	adrp	x\number, a64_features
	ldrb	w\number, [x\number, :lo12:a64_features]
	.endm

	.section .note.GNU-stack, "", %progbits
	.text
