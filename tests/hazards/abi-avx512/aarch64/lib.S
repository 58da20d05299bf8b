#include "../../aarch64.inc"

	.arch_extension sve

	.variant_pcs blend
	function blend
	add	z0.d, p0/m, z0.d, z1.d
	ret
	endfunction blend
