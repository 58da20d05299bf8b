#include "../assembly.inc"

	function load_answer
	movabs	$answer, %rax
	mov	(%rax), %rax
	ret
	endfunction load_answer

	.data
answer:	.quad	42
